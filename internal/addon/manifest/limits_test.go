package manifest

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// numbered repeats a format that has a verb for the count.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// doubling returns 40 anchors, each of which names the one before it twice.
func doubling(format string) string {
	text := second + "a0: &a0 {x: y}\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d "+format+"\n", i+1, i)
	}
	return text
}

// bomb is a text beyond a limit. It is made on demand, since some are large.
type bomb struct {
	name, cause string
	text        func() string
}

var bombs = []bomb{
	{"aliases of a long string", "aliases expand", func() string {
		return second + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 30_000) + "]"
	}},
	{"aliases of binary data", "aliases expand", func() string {
		return second + "a: &a !!binary " + strings.Repeat("A", 100_000) + "\nb: [" + strings.Repeat("*a,", 30_000) + "]"
	}},
	{"aliases of a long key", "aliases expand", func() string {
		return second + "a: &a " + strings.Repeat("x", 4000) + "\nb: [" + strings.Repeat("{*a : 1},", 30_000) + "]"
	}},
	{"aliases of aliases", "keys and values", func() string { return doubling("[*a%[2]d, *a%[2]d]") }},
	{"merges of merges", "keys and values", func() string { return doubling("{<<: [*a%[2]d, *a%[2]d]}") }},
	{"an alias of itself", "levels deep", func() string { return second + "a: &a {<<: *a}" }},
	{"deep maps", "levels deep", func() string {
		return second + "a: " + strings.Repeat("{"+strings.Repeat("k", 1000)+": ", 1500) + strings.Repeat("}", 1500)
	}},
	{"deep lists", "levels deep", func() string { return second + "a: " + strings.Repeat("[", 300_000) }},
	{"comments after deep lists", "levels deep", func() string {
		return second + "a:\n" + strings.Repeat("- ", 9900) + "b\n" + strings.Repeat("#\n #\n", MaxCommentLines/2) + "c: d"
	}},
	{"empty documents", "documents", func() string { return second + strings.Repeat("---\n~\n", 200_000) }},
	{"30 MB of empty documents", "documents", func() string { return strings.Repeat("---\n", 30<<18) }},
	{"a fault after blank lines", "not a Kubernetes object", func() string { return strings.Repeat("\n", 30<<20) + "text" }},
	{"JSON values", "documents", func() string { return `{"kind":"List","items":[]}` + strings.Repeat(" null", 1_000_000) }},
	{"a flat list", "commas", func() string { return second + "a: [" + strings.Repeat("1,", 1_500_000) + "]" }},
	{"a list of maps", "commas", func() string { return second + "a:\n" + strings.Repeat("- a:\n", 1_000_000) }},
	{"keys without values", "commas", func() string { return second + "a: {" + numbered("k%d,", 1_000_000) + "}" }},
	{"many long lists", "keys and values", func() string {
		return strings.Repeat("---\n"+second+"a: ["+strings.Repeat("1,", MaxIndicators-1000)+"]\n", 10)
	}},
	{"many wide maps", "keys and values", func() string {
		return strings.Repeat("---\n"+second+"a: {"+numbered("k%d,", MaxIndicators-1000)+"}\n", 2)
	}},
	{"many small maps", "keys and values", func() string {
		return strings.Repeat("---\n"+second+"a: ["+strings.Repeat("{a},", MaxIndicators/2-1000)+"]\n", 4)
	}},
	{"many small maps with an anchor", "keys and values", func() string {
		return strings.Repeat("---\n"+second+"a: &a ["+strings.Repeat("{a},", MaxIndicators/2-1000)+"]\n", 4)
	}},
	{"many near dates", "keys and values", func() string {
		return strings.Repeat("---\n"+second+"a: ["+strings.Repeat("2001-1-1x,", 100_000)+"]\n", 11)
	}},
	{"many digits", "out of range", func() string { return second + "a: " + strings.Repeat("1", 30<<20) + "\nb: .inf" }},
	{"a fault after 30 MB", "not a Kubernetes object", func() string { return strings.Repeat("---\n"+string(largeList(1)), 30) + "---\ntext" }},
	{"a huge key", "key is longer", func() string { return second + "? " + strings.Repeat("k", 30<<20) + "\n: a" }},
	{"a huge number", "number is too long", func() string { return second + "a: 0." + strings.Repeat("1", 1<<20) }},
	{"escapes", "aliases expand", func() string { return second + "a: " + strings.Repeat("<", 30<<20) }},
	{"escapes in JSON", "aliases expand", func() string { return `{"a":"` + strings.Repeat("<", 30<<20) + `"}` }},
	{"anchors", "anchors", func() string { return second + "a: [" + numbered("&a%d 1,", MaxAnchors+1) + "]" }},
	{"comments", "lines with a #", func() string { return second + strings.Repeat("#\n #\n", 1_000_000) }},
	{"a tag prefix", "%TAG", func() string {
		return "%TAG !a! " + strings.Repeat("x", 100_000) + "\n---\n[" + strings.Repeat("!a!b c,", 30_000) + "]"
	}},
	{"objects", "more than 3000 objects", func() string { return strings.Repeat("---\n"+second, MaxObjects+1) }},
	{"gzip", "more than 32 MiB", func() string { return strings.Repeat(zipped(strings.Repeat(" ", 1<<20)), 500) }},
}

// allocated returns the bytes that a function allocates, garbage included.
func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// maxAllocated includes garbage. The heap stays far smaller.
const maxAllocated = 512 << 20

func TestInputBeyondALimitIsRefusedInBoundedMemory(t *testing.T) {
	for _, bomb := range bombs {
		t.Run(bomb.name, func(t *testing.T) {
			g := NewWithT(t)
			data := []byte(bomb.text())
			var err error
			g.Expect(allocated(func() { _, err = new(Parser).ParseFile(data) })).To(BeNumerically("<", maxAllocated))
			g.Expect(err).To(MatchError(ContainSubstring(bomb.cause)))
		})
	}
}

func TestKeysAndSourcesShareTheLimits(t *testing.T) {
	g := NewWithT(t)
	source := map[string][]byte{"object": []byte(second)}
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

// largeList returns a List of CRDs, each of about 1 MB.
func largeList(items int) []byte {
	description := strings.Repeat("The name that the server knows it by. ", 5) + "If it is empty, none, or unset, it is ignored."
	property := "    field%d:\n      description: " + description + "\n      type: string\n"
	item := "- apiVersion: apiextensions.k8s.io/v1\n  kind: CustomResourceDefinition\n  metadata: {name: crd%d}\n  spec:\n" + numbered(property, 3500)
	return []byte("apiVersion: v1\nkind: List\nitems:\n" + numbered(item, items))
}

func TestLargeInputWithinTheLimitsCostsInProportion(t *testing.T) {
	g := NewWithT(t)
	g.Expect(parse(strings.Repeat("---\n"+second, MaxObjects))).To(HaveLen(MaxObjects))
	for _, items := range []int{1, 12} {
		data := largeList(items)
		var objects []json.RawMessage
		var err error
		g.Expect(allocated(func() { objects, err = new(Parser).ParseFile(data) })).To(BeNumerically("<", 40*len(data)))
		g.Expect(objects, err).To(HaveLen(items))
	}
}

func BenchmarkRefusal(b *testing.B) {
	for _, bomb := range bombs {
		b.Run(bomb.name, func(b *testing.B) {
			data := []byte(bomb.text())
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
			data := largeList(items)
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
	f.Add(clean)
	f.Add(zipped(clean))
	f.Add("--- {a: &a [1], b: *a}\n...\n")
	f.Add(`{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a\/"},"data":{"a":null}}]} null`)
	f.Add(second + "a: &a {b: !!binary aGk=, ? c : [yes, 0755, 1e3]} # d\ne: {<<: [*a, *a]}\nf: >-\n  g\n")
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
