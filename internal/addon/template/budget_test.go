package template

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// largeView returns the view of a Cluster with 100 labels, many annotations and one long annotation.
func largeView() View {
	cluster := Cluster{
		Name:        "prod",
		Labels:      map[string]string{},
		Annotations: map[string]string{"long": strings.Repeat("x", 200_000)},
	}
	for i := range 100 {
		cluster.Labels[fmt.Sprint("label", i)] = "value"
		cluster.PodCIDRs = append(cluster.PodCIDRs, "")
	}
	for i := range 5000 {
		cluster.Annotations[fmt.Sprint(i)] = ""
	}
	return View{Cluster: cluster}
}

// longStrings returns a template that sets $a and $b to the same long string: seed, doubled a number of times.
func longStrings(seed string, doublings int) string {
	return `{{$a := "` + seed + `"}}` + strings.Repeat(`{{$a = print $a $a}}`, doublings) + `{{$b := print $a}}`
}

// overLabels returns a loop over the Cluster's labels whose body is repeated a number of times.
func overLabels(body string, times int) string {
	return `{{range .Cluster.Labels}}` + strings.Repeat(body, times) + `{{end}}`
}

// oversizedTemplate is a list of strings whose templates pass a limit.
type oversizedTemplate struct {
	name   string
	cause  string
	text   string
	copies int
	// failsCheck is true if the templates pass the limit over an empty view too, so that Check finds it.
	failsCheck bool
}

var oversizedTemplates = []oversizedTemplate{
	{"comparisons in a loop", "steps", longStrings("xx", 20) + overLabels(`{{if eq $a $b}}{{end}}`, 80), 1, false},
	{"comparisons", "steps", longStrings("xx", 20) + strings.Repeat(`{{if lt $a $b}}{{end}}`, 4000), 1, true},
	{"comparisons of literals", "steps", `{{$a := "` + strings.Repeat("x", 500_000) + `"}}` + overLabels(`{{if eq $a $a}}{{end}}`, 80), 1, false},
	{"comparisons of annotations", "steps", `{{$a := .Cluster.Annotations.long}}` + overLabels(`{{if eq $a $a}}{{end}}`, 200), 1, false},
	{"lookups of a long key", "MiB", longStrings("xx", 20) + overLabels(`{{get $.Cluster.Labels $a}}`, 60), 1, false},
	{"trimming", "MiB", longStrings("xx", 20) + overLabels(`{{trimPrefix $a $b}}`, 80), 1, false},
	{"escaping", "MiB", longStrings(`\u0378`, 19) + strings.Repeat(`{{$b = js $a}}`, 100), 1, true},
	{"changing case", "MiB", longStrings("ÿ", 19) + strings.Repeat(`{{$b = upper $a}}`, 100), 1, true},
	{"replacing with nothing", "MiB", longStrings("xx", 19) + strings.Repeat(`{{replace "x" "" $a}}`, 100), 1, true},
	{"a long separator", "MiB", longStrings("xx", 20) + `{{join $a .Cluster.PodCIDRs}}`, 1, false},
	{"a long format", "steps", longStrings("%%", 19) + strings.Repeat(`{{$b = printf $a}}`, 100), 1, true},
	{"a padded map", "MiB", `{{printf "` + strings.Repeat("%999[1]v", 10) + `" .Cluster.Annotations}}`, 1, false},
	{"printing a map", "steps", overLabels(`{{$.Cluster.Labels}}`, 100), 1, false},
	{"a map as JSON", "steps", overLabels(`{{$b := toJson $.Cluster.Labels}}`, 100), 1, false},
	{"empty loops", "steps", strings.Repeat(`{{range .Cluster.Annotations}}{{end}}`, 1000), 1, false},
	{"calls in a loop", "steps", overLabels(`{{lower "a"|lower|lower|lower|lower}}`, 500), 100, false},
	{"deep parentheses", "levels deep", "{{" + strings.Repeat("(", 9000) + "1" + strings.Repeat(")", 9000) + "}}", 1, true},
	{"deeper parentheses", "depth", "{{" + strings.Repeat("(", 1_000_000), 1, true},
	{"deep conditions", "levels deep", strings.Repeat("{{if 1}}", 5000) + strings.Repeat("{{end}}", 5000), 1, true},
	{"many actions", "actions", strings.Repeat("{{if 1}}", 100_000), 1, true},
	{"many arguments", "steps", "{{and" + strings.Repeat(" 1", 500_000) + "}}", 1, true},
	{"many variables", "steps", "{{and" + strings.Repeat(" ($a:=1)", 50_000) + " ($b:=1)" + strings.Repeat(" $b", 100_000) + "}}", 1, true},
	{"many tiny templates", "steps", "{{1}}", 500_000, true},
	{"many long comments", "steps", "{{/*" + strings.Repeat("x", 1_000_000) + "*/}}", 30, true},
	{"many long names", "steps", "{{if false}}{{." + strings.Repeat("x", 1_000_000) + "}}{{end}}", 30, true},
	{"a huge template", "1 MiB", "{{1}}" + strings.Repeat(" ", 2<<20), 1, true},
}

func (r oversizedTemplate) object() map[string]any {
	list := make([]any, r.copies)
	for i := range list {
		list[i] = r.text
	}
	return map[string]any{"list": list}
}

// allocated returns the bytes that a function allocates, garbage included.
func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

const maxAllocated = 256 << 20

func TestTemplatesBeyondALimitAreRefusedInBoundedMemory(t *testing.T) {
	view := largeView()
	for _, input := range oversizedTemplates {
		t.Run(input.name, func(t *testing.T) {
			g := NewWithT(t)
			var err error
			used := allocated(func() { err = New(view).Object(input.object()) })
			g.Expect(used).To(BeNumerically("<", maxAllocated))
			g.Expect(err).To(MatchError(ContainSubstring(input.cause)))
			g.Expect(len(err.Error())).To(BeNumerically("<", 1000))
			if input.failsCheck {
				g.Expect(NewChecker().Object(input.object())).To(MatchError(ContainSubstring(input.cause)))
			}
		})
	}
}

func TestOrdinaryTemplatesFitTheLimitsManyTimes(t *testing.T) {
	g := NewWithT(t)
	expander := New(largeView())
	for range 10_000 {
		g.Expect(expander.Text(`{{ .Cluster.Name | upper }}`)).To(Equal("PROD"))
	}
	for range 50 {
		g.Expect(expander.Text(`{{ range $k, $v := .Cluster.Labels }}{{ printf "%s=%s," $k $v }}{{ end }}`)).To(HavePrefix("label0=value,"))
	}
}

func TestEachNodeAndEachSettingHasSmallerLimits(t *testing.T) {
	g := NewWithT(t)
	text := longStrings("xx", 19)
	g.Expect(New(View{}).Text(text)).To(BeEmpty())
	g.Expect(New(View{}.WithNode(&corev1.Node{})).Text(text)).Error().To(MatchError(ContainSubstring("more than 1 MiB")))
	g.Expect(CheckText(text)).To(MatchError(ContainSubstring("more than 1 MiB")))
}

func TestADeepObjectCostsInProportion(t *testing.T) {
	g := NewWithT(t)
	object := map[string]any{"a": "{{ .Cluster.Name }}"}
	key := strings.Repeat("k", 1000)
	for range 1500 {
		object = map[string]any{key: object}
	}
	g.Expect(allocated(func() { g.Expect(expander().Object(object)).To(Succeed()) })).To(BeNumerically("<", 2<<20))
}

func BenchmarkRefusal(b *testing.B) {
	view := largeView()
	for _, input := range oversizedTemplates {
		b.Run(input.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if New(view).Object(input.object()) == nil {
					b.Fatal("it was accepted")
				}
			}
		})
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add(`{{ .Cluster.Name | upper | quote }} {{ index .Cluster.Labels "label1" }} {{ get .Cluster.Labels "a" | default "b" }}`)
	f.Add(`{{ range $k, $v := .Cluster.Labels }}{{ if eq $k $v }}{{ break }}{{ else }}{{ printf "%9[1]q" $k }}{{ end }}{{ end }}`)
	f.Add(`{{ with .Cluster }}{{ toJson .PodCIDRs | js | html | b64enc }}{{ (slice (join "," .PodCIDRs) 1 2) }}{{ end }}{{/* a */}}`)
	f.Add(longStrings("xx", 4) + `{{ replace "x" $a $b | trimPrefix $a | len }}{{ .Node.IPv4.Octet1 }}`)
	view := largeView()
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		var expanded string
		var err error
		g.Expect(allocated(func() { expanded, err = New(view).Text(text) })).To(BeNumerically("<", maxAllocated))
		g.Expect(len(expanded)).To(BeNumerically("<=", MaxBytes))
		if err != nil {
			g.Expect(len(err.Error())).To(BeNumerically("<", 1000))
		}
		g.Expect(allocated(func() { _ = CheckText(text) })).To(BeNumerically("<", maxAllocated))
	})
}
