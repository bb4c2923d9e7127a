package ir

// A Span says how a window slides along one axis of an image.
type Span struct {
	Length   int // of the image
	Taps     int // cells of the window
	Pad      int // cells before the image, and as many after it
	Stride   int // from one place of the window to the next
	Dilation int // from one tap to the next
}

// Padded is the length of the image with its padding.
func (s Span) Padded() int { return s.Length + 2*s.Pad }

// Places is the number of places that the window takes.
func (s Span) Places() int { return (s.Padded()-(s.Taps-1)*s.Dilation-1)/s.Stride + 1 }

// At is the cell of the image under a tap. In the padding it is below 0, or Length and above.
func (s Span) At(place, tap int) int { return place*s.Stride + tap*s.Dilation - s.Pad }

// Nearest is At, with the nearest cell of the image in place of padding.
func (s Span) Nearest(place, tap int) int { return min(max(s.At(place, tap), 0), s.Length-1) }

// readings is the length times the most taps, in all places together, that Nearest gives one cell for.
func (s Span) readings() float64 {
	return float64(s.Length) * float64(s.Pad+1) * float64(min(s.Places(), (s.Taps*s.Dilation-1)/s.Stride+1))
}

func (s Span) valid() bool {
	return product(s.Length) > 0 && product(s.Stride) > 0 && product(s.Pad+1) > 0 &&
		product(s.Taps, s.Dilation) > 0 && (s.Taps-1)*s.Dilation < s.Padded()
}

// A Window slides over an image, which is laid out as channels × height × width. The result
// is likewise filters × places × places. In pooling there is one filter for each channel.
//
// A convolution's filters are laid out as X.Taps × Filters × Y.Taps × Channels, so that
// each column of the window has a matrix of its own.
type Window struct {
	Channels, Filters int
	Y, X              Span
}

// ImageSize is the count of numbers in an image, or 0 if there are too many.
func (w Window) ImageSize() int { return product(w.Channels, w.Y.Length, w.X.Length) }

// ResultSize is likewise that of a result.
func (w Window) ResultSize() int { return product(w.Filters, w.Y.Places(), w.X.Places()) }

// FilterSize is likewise that of a convolution's filters.
func (w Window) FilterSize() int { return product(w.X.Taps, w.Filters, w.Y.Taps, w.Channels) }

func (w *Window) fields() [12]*int {
	y, x := &w.Y, &w.X
	return [...]*int{&w.Channels, &w.Filters, &y.Length, &y.Taps, &y.Pad, &y.Stride, &y.Dilation, &x.Length, &x.Taps, &x.Pad, &x.Stride, &x.Dilation}
}

// Window returns the window of a convolution or a pooling, which its Index holds.
func (n *Node) Window() (w Window) {
	for i, field := range w.fields() {
		*field = int(n.Index[i])
	}
	return w
}

// Convolves reports whether op is a convolution or one of its derivatives.
func (op Op) Convolves() bool {
	return op == Conv || op == ConvBack || op == ConvFilters || op == ConvSum
}

// Pools reports whether op is a pooling or one of its derivatives.
func (op Op) Pools() bool { return op == MaxPool || op == PoolPick || op == PoolBack }

// WindowCost returns the multiplications or comparisons that a convolution or a pooling
// takes for one row, and the numbers that it holds meanwhile.
func (n *Node) WindowCost() (work, held float64) {
	w := n.Window()
	cells := float64(w.Y.Taps) * float64(w.X.Taps) * float64(w.Y.Places()) * float64(w.X.Places())
	if n.Op == PoolBack {
		cells += w.Y.readings() * w.X.readings()
	}
	if n.Op.Pools() {
		return cells * float64(w.Channels), cells
	}
	band := float64(w.Y.Taps) * float64(w.Channels) * float64(w.X.Padded()+w.X.Stride)
	return cells*float64(w.Channels)*float64(w.Filters) + band*float64(w.Y.Places()), band
}

// sizes returns those of the op's first argument, its last argument and its value.
func (w Window) sizes(op Op) [3]int {
	image, result, filters := w.ImageSize(), w.ResultSize(), w.FilterSize()
	switch op {
	case Conv:
		return [...]int{image, filters, result}
	case ConvBack:
		return [...]int{result, filters, image}
	case MaxPool, PoolPick:
		return [...]int{image, image, result}
	case PoolBack:
		return [...]int{image, result, image}
	}
	return [...]int{image, result, filters}
}

func windowFits(n, first, last *Node) bool {
	var w Window
	if len(n.Index) != len(w.fields()) {
		return false
	}
	if w = n.Window(); !w.Y.valid() || !w.X.valid() || w.sizes(n.Op) != [...]int{first.Size, last.Size, n.Size} {
		return false
	}
	if _, held := n.WindowCost(); held > MaxSize || n.Op.Pools() && w.Filters != w.Channels {
		return false
	}
	if n.Op == Conv || n.Op == ConvBack {
		return last.Class != Row
	}
	return (first.Class == Row) == (last.Class == Row)
}

// Slide applies a convolution, a pooling, or a derivative of one. The comments on those ops name the arguments.
func (b *Builder) Slide(op Op, w Window, args ...Value) Value {
	n := Node{Op: op, Args: args}
	for _, field := range w.fields() {
		n.Index = append(n.Index, int32(min(*field, MaxSize+1)))
	}
	if w.Y.valid() && w.X.valid() {
		n.Size = w.sizes(op)[2]
	}
	first, last := args[0], args[len(args)-1]
	switch {
	case b.Is(last, 0), op.Convolves() && b.Is(first, 0):
		return b.Zero(n.Size)
	case op == Conv, op == ConvBack:
	case op == ConvSum || b.Class(first) == Row || b.Class(last) == Row:
		n.Args = []Value{b.PerRow(first), b.PerRow(last)}[:len(args)]
	}
	return b.add(n)
}
