package dcgm

import (
	"encoding/csv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const normalized = "DCGM_FI_DEV_GPU_TEMP,gauge,\"Heat, in C\"\nDCGM_EXP_XID_ERRORS_COUNT,gauge,XIDs\n"

func TestCountersAsPeopleWriteThemAreNormalized(t *testing.T) {
	tests := map[string]string{
		"already normalized": normalized,
		"aligned":            "DCGM_FI_DEV_GPU_TEMP,      gauge, \"Heat, in C\"\nDCGM_EXP_XID_ERRORS_COUNT, gauge, XIDs  ",
		"tabs":               "\tDCGM_FI_DEV_GPU_TEMP\t,\tgauge,\t\"Heat, in C\"\t\nDCGM_EXP_XID_ERRORS_COUNT,\tgauge,\tXIDs",
		"Windows":            "\uFEFF" + strings.ReplaceAll(normalized, "\n", "\r\n"),
		"comments":           "# a, \"b\n  # indented\n   \n,,\n" + normalized + "\n\n",
	}
	for name, text := range tests {
		NewWithT(t).Expect(normalizeCounters(text, false)).To(Equal(normalized), name)
	}
}

func TestBadCountersAreRefusedWithTheLine(t *testing.T) {
	causes := map[string]string{
		"DCGM_FI_DEV_FB_USED, gauge, used, in MiB": "it has 4 values",
		"DCGM_FI_DEV_FB_USED; gauge; used":         "it has 1 values",
		`DCGM_FI_DEV_FB_USED, gauge, 5" disks`:     "a quote is out of place",
		"DCGM_FI_DEV_FB_USED, Gauge, used":         `type "Gauge"`,
		"DCGM_FI_DEV_FB, gauge, used":              "DCGM_FI_DEV_FB is not a known DCGM field",
		"DCGM_FI_DEV_GPU_TEMP, gauge, again":       "DCGM_FI_DEV_GPU_TEMP is already on line 2",
	}
	for line, cause := range causes {
		NewWithT(t).Expect(normalizeCounters("# first\n"+normalized+line, false)).Error().To(MatchError(HavePrefix("line 4: " + cause)))
	}
	NewWithT(t).Expect(normalizeCounters("# nothing\n", false)).Error().To(MatchError(ContainSubstring("no counter")))
}

func TestNewerFieldsCanBeAllowed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(normalizeCounters("DCGM_FI_DEV_FROM_THE_FUTURE, gauge, x", true)).To(Equal("DCGM_FI_DEV_FROM_THE_FUTURE,gauge,x\n"))
	g.Expect(normalizeCounters("not a name, gauge, x", true)).Error().To(MatchError(ContainSubstring("not a field name")))
}

// The exporter reads with encoding/csv, # for comments and no other option.
func FuzzTheExporterReadsWhateverIsAccepted(f *testing.F) {
	f.Add(defaultCounters)
	f.Add("A, label, \" \"\"quoted\"\" #\"")
	f.Fuzz(func(t *testing.T, text string) {
		written, err := normalizeCounters(text, true)
		if err != nil {
			t.Skip()
		}
		reader := csv.NewReader(strings.NewReader(written))
		reader.Comment = '#'
		NewWithT(t).Expect(reader.ReadAll()).To(And(HaveLen(strings.Count(written, "\n")), HaveEach(HaveLen(3))))
	})
}
