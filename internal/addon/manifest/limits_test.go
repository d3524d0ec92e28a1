package manifest

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// numbered repeats a format, and fills in 0, 1, 2 and so on.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// doubling returns 40 anchors, each of which uses the previous anchor twice.
func doubling(format string) string {
	text := serviceYAML + "a0: &a0 {x: y}\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d "+format+"\n", i+1, i)
	}
	return text
}

// fraction is the part of an add-on's limits that is left for a test's input: 32 stands for 1/32.
type fraction int

const fullSize fraction = 1

func (f fraction) of(size int) int { return size / int(f) }

// parser returns a Parser whose earlier sources have used the rest of each limit.
func (f fraction) parser() *Parser {
	return &Parser{used: usage{
		bytes:         MaxBytes - f.of(MaxBytes),
		expandedBytes: MaxExpandedBytes - f.of(MaxExpandedBytes),
		objects:       MaxObjects - f.of(MaxObjects),
		documents:     MaxDocuments - f.of(MaxDocuments),
		nodes:         MaxNodes - f.of(MaxNodes),
		anchors:       MaxAnchors - f.of(MaxAnchors),
		commentLines:  MaxCommentLines - f.of(MaxCommentLines),
	}}
}

// oversizedInput is a text that passes a limit, or has a fault at the end of a large text.
type oversizedInput struct {
	name  string
	cause string
	// text makes the text on demand, since some texts are large.
	text func() string
}

func oversizedInputs(room fraction) []oversizedInput {
	repeat := func(text string, count int) string { return strings.Repeat(text, room.of(count)) }
	documents := func(count int, value string) string {
		return strings.Repeat("---\n"+serviceYAML+"a: "+value+"\n", count)
	}

	// The limit on indicators is for one document, so a string at the document's start uses up the rest of it.
	usedIndicators := serviceYAML + "b: '" + strings.Repeat(",", MaxIndicators-room.of(MaxIndicators)) + "'\n"
	return []oversizedInput{
		{"aliases of a long string", "aliases expand", func() string {
			return serviceYAML + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + repeat("*a,", 30_000) + "]"
		}},
		{"aliases of binary data", "aliases expand", func() string {
			return serviceYAML + "a: &a !!binary " + strings.Repeat("A", 100_000) + "\nb: [" + repeat("*a,", 30_000) + "]"
		}},
		{"aliases of a long key", "aliases expand", func() string {
			return serviceYAML + "a: &a " + strings.Repeat("x", 4000) + "\nb: [" + repeat("{*a : 1},", 30_000) + "]"
		}},
		{"aliases of aliases", "keys and values", func() string { return doubling("[*a%[2]d, *a%[2]d]") }},
		{"merges of merges", "keys and values", func() string { return doubling("{<<: [*a%[2]d, *a%[2]d]}") }},
		{"an alias of itself", "levels deep", func() string { return serviceYAML + "a: &a {<<: *a}" }},
		{"deep maps", "levels deep", func() string {
			return serviceYAML + "a: " + strings.Repeat("{"+repeat("k", 1000)+": ", 1500) + strings.Repeat("}", 1500)
		}},
		{"deep lists", "levels deep", func() string { return serviceYAML + "a: " + strings.Repeat("[", 300_000) }},
		{"comments after deep lists", "levels deep", func() string {
			return serviceYAML + "a:\n" + repeat("- ", 9900) + "b\n" + repeat("#\n #\n", MaxCommentLines/2) + "c: d"
		}},
		{"empty documents", "documents", func() string { return serviceYAML + repeat("---\n~\n", 200_000) }},
		{"megabytes of empty documents", "documents", func() string { return repeat("---\n", 30<<18) }},
		{"a fault after blank lines", "not a Kubernetes object", func() string { return repeat("\n", 30<<20) + "text" }},
		{"JSON values", "documents", func() string { return `{"kind":"List","items":[]}` + repeat(" null", 1_000_000) }},
		{"a flat list", "commas", func() string {
			return usedIndicators + "a: [" + repeat("1,", 1_500_000) + "]"
		}},
		{"a list of maps", "commas", func() string {
			return usedIndicators + "a:\n" + repeat("- a:\n", 1_000_000)
		}},
		{"keys without values", "commas", func() string {
			return usedIndicators + "a: {" + numbered("k%d,", room.of(1_000_000)) + "}"
		}},
		{"many long lists", "keys and values", func() string { return documents(10, "["+repeat("1,", MaxIndicators-1000)+"]") }},
		{"many wide maps", "keys and values", func() string {
			return documents(2, "{"+numbered("k%d,", room.of(MaxIndicators-1000))+"}")
		}},
		{"many small maps", "keys and values", func() string { return documents(4, "["+repeat("{a},", MaxIndicators/2-1000)+"]") }},
		{"many small maps with an anchor", "keys and values", func() string {
			return documents(4, "&a ["+repeat("{a},", MaxIndicators/2-1000)+"]")
		}},
		{"many near dates", "keys and values", func() string { return documents(11, "["+repeat("2001-1-1x,", 100_000)+"]") }},
		{"many digits", "out of range", func() string { return serviceYAML + "a: " + repeat("1", 30<<20) + "\nb: .inf" }},
		{"a fault after many objects", "not a Kubernetes object", func() string {
			return strings.Repeat("---\n"+string(crdList(1, room.of(propertiesPerMB))), 30) + "---\ntext"
		}},
		{"a huge key", "key is longer", func() string { return serviceYAML + "? " + repeat("k", 30<<20) + "\n: a" }},
		{"a huge number", "number is too long", func() string { return serviceYAML + "a: 0." + repeat("1", 1<<20) }},
		{"escapes", "aliases expand", func() string { return serviceYAML + "a: " + repeat("<", 30<<20) }},
		{"escapes in JSON", "aliases expand", func() string { return `{"a":"` + repeat("<", 30<<20) + `"}` }},
		{"anchors", "anchors", func() string { return serviceYAML + "a: [" + numbered("&a%d 1,", room.of(MaxAnchors)+1) + "]" }},
		{"comments", "lines with a #", func() string { return serviceYAML + repeat("#\n #\n", 1_000_000) }},
		{"a tag prefix", "%TAG", func() string {
			return "%TAG !a! " + strings.Repeat("x", 100_000) + "\n---\n[" + repeat("!a!b c,", 30_000) + "]"
		}},
		{"objects", "more than 3000 objects", func() string { return strings.Repeat("---\n"+serviceYAML, room.of(MaxObjects)+1) }},
		{"gzip", "more than 32 MiB", func() string { return repeat(zipped(strings.Repeat(" ", 1<<20)), 500) }},
	}
}

// allocated returns the bytes that a function allocates, garbage included.
func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// maxAllocated bounds what one refusal may allocate, garbage included. The heap stays far smaller.
// The costliest input takes about 510 MiB, and a few more if the garbage collector empties a pool.
const maxAllocated = 560 << 20

func TestInputBeyondALimitIsRefusedInBoundedMemory(t *testing.T) {
	expectOversizedInputsToBeRefused(t, 64)
}

func expectOversizedInputsToBeRefused(t *testing.T, room fraction) {
	for _, input := range oversizedInputs(room) {
		t.Run(input.name, func(t *testing.T) {
			g := NewWithT(t)
			data := []byte(input.text())
			// The YAML library needs a few megabytes to find that a text is too deep, however little room is left.
			bound := max(room.of(maxAllocated), 16<<20)

			var err error
			used := allocated(func() { _, err = room.parser().ParseFile(data) })
			g.Expect(err).To(MatchError(ContainSubstring(input.cause)))
			g.Expect(used).To(BeNumerically("<", bound))
		})
	}
}

// propertiesPerMB is the number of properties that make a CRD of about 1 MB.
const propertiesPerMB = 3500

// crdList returns a List of CRDs.
func crdList(items, properties int) []byte {
	description := strings.Repeat("The name that the server knows it by. ", 5) + "If it is empty, none, or unset, it is ignored."
	property := "    field%d:\n      description: " + description + "\n      type: string\n"
	header := "- apiVersion: apiextensions.k8s.io/v1\n  kind: CustomResourceDefinition\n  metadata: {name: crd%d}\n  spec:\n"
	return []byte("apiVersion: v1\nkind: List\nitems:\n" + numbered(header+numbered(property, properties), items))
}

func TestTheLargestNumberOfObjectsIsAccepted(t *testing.T) {
	NewWithT(t).Expect(parse(strings.Repeat("---\n"+serviceYAML, MaxObjects))).To(HaveLen(MaxObjects))
}

func TestAListOf1MBCostsInProportion(t *testing.T) {
	expectListToCostInProportion(t, 1)
}

func expectListToCostInProportion(t *testing.T, megabytes int) {
	g := NewWithT(t)
	data := crdList(megabytes, propertiesPerMB)

	var objects []json.RawMessage
	var err error
	used := allocated(func() { objects, err = new(Parser).ParseFile(data) })
	g.Expect(objects, err).To(HaveLen(megabytes))
	g.Expect(used).To(BeNumerically("<", 40*len(data)))
}

func TestKeysAndSourcesShareTheLimits(t *testing.T) {
	g := NewWithT(t)
	source := map[string][]byte{"object": []byte(serviceYAML)}
	for i := range MaxDocuments / 2 {
		source[fmt.Sprint(i)] = nil
	}
	var parser Parser
	g.Expect(parser.Parse(source, false)).To(HaveField("Objects", HaveLen(1)))
	g.Expect(parser.Parse(source, false)).Error().To(MatchError(errTooManyDocuments))
}

func TestAConfigExpandsInProportionToItsSize(t *testing.T) {
	g := NewWithT(t)
	var err error
	g.Expect(allocated(func() { _, _, err = ParseConfig(doubling("[*a%[2]d, *a%[2]d]")) })).To(BeNumerically("<", 2<<20))
	g.Expect(err).To(MatchError(errConfigExpands))
}

func BenchmarkRefusal(b *testing.B) {
	for _, input := range oversizedInputs(fullSize) {
		b.Run(input.name, func(b *testing.B) {
			data := []byte(input.text())
			b.ReportAllocs()
			for b.Loop() {
				if _, err := new(Parser).ParseFile(data); err == nil {
					b.Fatal("it was accepted")
				}
			}
		})
	}
}

func BenchmarkList(b *testing.B) {
	for _, items := range []int{1, 5} {
		b.Run(fmt.Sprint(items, "MB"), func(b *testing.B) {
			data := crdList(items, propertiesPerMB)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := new(Parser).ParseFile(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(bothYAML)
	f.Add(zipped(bothYAML))
	f.Add("--- {a: &a [1], b: *a}\n...\n")
	f.Add(`{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a\/"},"data":{"a":null}}]} null`)
	f.Add(serviceYAML + "a: &a {b: !!binary aGk=, ? c : [yes, 0755, 1e3]} # d\ne: {<<: [*a, *a]}\nf: >-\n  g\n")
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		var objects []json.RawMessage
		used := allocated(func() { objects, _ = parse(text) })
		g.Expect(used).To(BeNumerically("<", maxAllocated))
		expands := strings.Contains(text, "*") || strings.HasPrefix(text, "\x1f\x8b")
		if !expands {
			g.Expect(used).To(BeNumerically("<", 1<<20+2000*len(text)), "memory is not in proportion")
		}
		for _, object := range objects {
			again, err := parse(string(object))
			if err == nil {
				g.Expect(again).To(Equal([]json.RawMessage{object}), "parsing is not idempotent")
			}
		}
	})
}
