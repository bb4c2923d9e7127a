package expit

type explainer struct{}
