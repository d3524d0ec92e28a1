package template

import "fmt"

// The limits of all templates of one render, or of one check of a bundle.
const (
	// MaxBytes bounds the text that functions read and that templates make.
	MaxBytes = 16 << 20
	// MaxSteps bounds the work. A step is a word of an action, in each turn of its loop.
	MaxSteps = 500_000
)

// The limits of one setting of a spec, and of the templates of one Node, which are smaller
// because an add-on may have many settings and many Nodes.
const (
	maxSettingBytes = 1 << 20
	maxSettingSteps = 20_000
)

// The limits of one template.
const (
	maxTemplateBytes = 1 << 20
	maxActions       = 10_000
	maxVariables     = 256
	maxDepth         = 50
)

// The cost of other work, in steps. A step takes about as long as one call of a function.
const (
	stepsPerTemplate     = 8
	parsedBytesPerStep   = 32
	printedBytesPerStep  = 4
	comparedBytesPerStep = 4096
	// The parser compares each use of a variable with all earlier assignments.
	variablePairsPerStep = 128
)

// limitError says which limit of a budget has been passed.
type limitError string

func (e limitError) Error() string { return string(e) }

// budget counts what the templates of one Expander have used of their limits.
type budget struct {
	maxBytes int
	maxSteps int
	bytes    int
	steps    int

	// Built-in comparisons cannot be charged as they run. So each comparison in the
	// running template is charged as if it read the longest string that the template can reach.
	comparisons   int
	longestString int
}

// renderBudget returns the budget for all templates of one render.
func renderBudget() budget { return budget{maxBytes: MaxBytes, maxSteps: MaxSteps} }

// settingBudget returns the budget for one setting of a spec, or for one Node.
func settingBudget() budget { return budget{maxBytes: maxSettingBytes, maxSteps: maxSettingSteps} }

// exceeded returns the limit that has been passed, or nil.
func (b *budget) exceeded() error {
	switch {
	case b.bytes > b.maxBytes:
		return limitError(fmt.Sprintf("the templates read and make more than %d MiB of text: simplify them", b.maxBytes>>20))
	case b.steps+b.comparisonSteps() > b.maxSteps:
		return limitError(fmt.Sprintf("the templates take more than %d steps: use fewer actions, or shorter loops", b.maxSteps))
	}
	return nil
}

func (b *budget) comparisonSteps() int { return b.comparisons * b.longestString / comparedBytesPerStep }

func (b *budget) spendBytes(size int) error {
	b.bytes += size
	return b.exceeded()
}

func (b *budget) spendSteps(steps int) error {
	b.steps += steps
	return b.exceeded()
}

// spendWork charges a part of a template that is about to run a number of times.
func (b *budget) spendWork(part work, times int) error {
	b.comparisons += part.comparisons * times
	return b.spendSteps(part.steps * times)
}

// finishTemplate converts the comparisons of the template that has just run into steps.
func (b *budget) finishTemplate() {
	b.steps += b.comparisonSteps()
	b.comparisons = 0
	b.longestString = 0
}

// chargeArguments charges the arguments of a function, and returns their size as text.
func (b *budget) chargeArguments(args ...any) (int, error) {
	total := 0
	for _, arg := range args {
		text, isText := arg.(string)
		if !isText {
			text = fmt.Sprint(arg)
			b.steps += len(text) / printedBytesPerStep
		}
		total += len(text)
		if err := b.spendBytes(len(text)); err != nil {
			return 0, err
		}
	}
	return total, nil
}

// chargeResult charges the result of a function.
func (b *budget) chargeResult(text string) (string, error) {
	b.longestString = max(b.longestString, len(text))
	return text, b.spendBytes(len(text))
}

// reserve fails if size more bytes would pass the limit. Functions call it before they make a large text.
func (b *budget) reserve(size int) error {
	if b.bytes+size > b.maxBytes {
		return b.spendBytes(size)
	}
	return b.exceeded()
}
