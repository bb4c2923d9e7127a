// Package plot draws models and their scores, as SVG and PNG, and writes the HTML
// report of a fit.
//
// Each function returns a [Picture], whose title, labels and size can be changed
// before it is saved. Labels are always plain text, and long ones are shortened.
// In a PNG, scripts other than Latin, Greek and Cyrillic are drawn with the
// machine's fonts, whose index is kept in the user's cache folder.
package plot
