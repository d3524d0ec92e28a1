package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/pkg/errors"
)

// report is the content of bin/bench.json.
type report struct {
	Cores int   `json:"cores"`
	Rows  []row `json:"rows"`
	// Failures say which parts and steps have not finished, and why.
	Failures []string `json:"failures,omitempty"`

	// path is where it is saved. It may be empty.
	path string
}

// row is one piece of work.
type row struct {
	Work      string   `json:"work"`
	Simulated bool     `json:"simulated"`
	Figures   []figure `json:"figures"`
}

type figure struct {
	Name    string    `json:"name"`
	Value   float64   `json:"value"`
	Unit    string    `json:"unit,omitempty"`
	Samples []float64 `json:"samples,omitempty"`
	Target  string    `json:"target,omitempty"`
	Met     *bool     `json:"met,omitempty"`
}

// samples are in seconds.
type samples []float64

// quantile is by nearest rank, so the p99 of under a hundred samples is the worst sample.
func (s samples) quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(s))
	rank := int(math.Ceil(q * float64(len(s))))
	return sorted[rank-1]
}

func (s samples) median(name string) figure {
	return figure{Name: fmt.Sprintf("%s, median of %d", name, len(s)), Value: s.quantile(0.5), Unit: "s", Samples: s}
}

func (s samples) p99(name string) figure {
	return figure{Name: fmt.Sprintf("%s, p99 of %d", name, len(s)), Value: s.quantile(0.99), Unit: "s"}
}

func mebibytes(name string, value float64) figure {
	return figure{Name: name, Value: value, Unit: "MiB"}
}

func secondsSince(name string, startedAt time.Time) figure {
	return figure{Name: name, Value: time.Since(startedAt).Seconds(), Unit: "s"}
}

func ratio(name string, a, b figure) figure {
	return figure{Name: name, Value: a.Value / b.Value, Unit: "×"}
}

func (f figure) atMost(limit float64) figure {
	f.Target = fmt.Sprint("≤ ", limit)
	f.Met = new(f.Value <= limit)
	return f
}

func (f figure) atLeast(limit float64) figure {
	f.Target = fmt.Sprint("≥ ", limit)
	f.Met = new(f.Value >= limit)
	return f
}

func (r *report) addReal(work string, figures ...figure) {
	r.add(row{Work: work, Figures: figures})
}

func (r *report) addSimulated(work string, figures ...figure) {
	r.add(row{Work: work, Simulated: true, Figures: figures})
}

func (r *report) add(added row) {
	r.Rows = append(r.Rows, added)
	added.print()
	_ = r.save() // The end of the run saves it again, and reports a failure.
}

func (r row) print() {
	title := r.Work
	if r.Simulated {
		title += " (simulated clusters)"
	}
	fmt.Println(title)

	for _, f := range r.Figures {
		rounded := math.Round(f.Value*1000) / 1000
		fmt.Printf("  %-76s %9.5g %-5s%s\n", f.Name, rounded, f.Unit, f.verdict())
	}
}

// verdict says whether the figure meets its target. It is empty if there is no target.
func (f figure) verdict() string {
	switch {
	case f.Met == nil:
		return ""
	case *f.Met:
		return fmt.Sprintf("  target %s: met", f.Target)
	default:
		return fmt.Sprintf("  target %s: MISSED", f.Target)
	}
}

func (r *report) print() {
	fmt.Println("\nAll figures:")
	for _, row := range r.Rows {
		row.print()
	}
}

func (r *report) save() error {
	if r.path == "" {
		return nil
	}
	r.Cores = runtime.NumCPU()
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return errors.WithStack(err)
	}
	return errors.WithStack(os.WriteFile(r.path, text, 0o600))
}
