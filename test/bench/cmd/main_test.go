package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/pkg/errors"
)

func TestAFailedPartKeepsItsRowsAndStopsNoOther(t *testing.T) {
	g := NewWithT(t)
	b := bench{report: report{path: filepath.Join(t.TempDir(), "bench.json")}}
	saved := func() report {
		text, err := os.ReadFile(b.report.path)
		g.Expect(err).NotTo(HaveOccurred())
		var read report
		g.Expect(json.Unmarshal(text, &read)).To(Succeed())
		return read
	}

	err := b.runParts(t.Context(), []part{
		{"first", true, func(context.Context) error {
			b.report.addReal("before the failure")
			g.Expect(saved().Rows).To(HaveLen(1))
			return errors.New("broken")
		}},
		{"second", true, func(context.Context) error {
			b.report.addReal("after the failure")
			return nil
		}},
	})

	g.Expect(err).To(MatchError(ContainSubstring("first: broken")))
	g.Expect(saved().Rows).To(HaveLen(2))
	g.Expect(saved().Failures).To(ConsistOf("first: broken"))
}
