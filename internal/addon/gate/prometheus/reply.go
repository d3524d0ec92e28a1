package prometheus

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/addon/gate/promql"
)

// reply is an answer of Prometheus' query API, or a Status from the API server in front of it.
type reply struct {
	Status   string   `json:"status"`
	Error    string   `json:"error"`
	Warnings []string `json:"warnings"`
	// IsPartial is VictoriaMetrics' warning.
	IsPartial bool `json:"isPartial"`
	Data      struct {
		ResultType string          `json:"resultType"`
		Result     json.RawMessage `json:"result"`
	} `json:"data"`

	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// sample is one element of an instant vector. A native histogram has no value.
type sample struct {
	Metric model.Metric      `json:"metric"`
	Value  *model.SamplePair `json:"value"`
}

func (s Server) judge(statusCode int, body []byte, bounds promql.Bounds) finding.Finding {
	var answer reply
	isJSON := json.Unmarshal(body, &answer) == nil
	// Some versions of Prometheus put advice on style among the warnings.
	warnings := slices.DeleteFunc(answer.Warnings, func(text string) bool { return strings.HasPrefix(text, "PromQL info:") })

	switch {
	case answer.Kind == "Status":
		return finding.Unknown("The API server cannot reach %s: %s. Check that it runs, and the Service's name and port", s.name, s.redactor.Quote(answer.Message))
	case answer.Status == "error":
		return finding.Unknown("%s reports an error: %s. Check the query and the server", s.name, s.redactor.Quote(answer.Error))
	case statusCode == http.StatusUnauthorized || statusCode == http.StatusForbidden:
		return finding.Unknown("%s answers with status %d: check the credentials", s.name, statusCode)
	case statusCode != http.StatusOK:
		return finding.Unknown("%s answers with status %d: check that it runs, and the gate's address", s.name, statusCode)
	case !isJSON || answer.Status != "success":
		return finding.Unknown("%s does not answer as Prometheus does: check the gate's address", s.name)
	case len(warnings) > 0:
		return finding.Unknown("%s warns that the result may be wrong: %s. Check the query and the server", s.name, s.redactor.Quote(slices.Min(warnings)))
	case answer.IsPartial:
		return finding.Unknown("%s has only a part of the result: check its storage nodes", s.name)
	}

	samples, err := answer.samples()
	if err != nil {
		return finding.Unknown("The query must give a scalar or an instant vector of numbers, but %s", s.redactor.Quote(err.Error()))
	}
	return s.judgeSamples(samples, bounds)
}

func (r reply) samples() ([]sample, error) {
	var samples []sample
	var err error
	switch r.Data.ResultType {
	case model.ValScalar.String():
		samples = make([]sample, 1)
		err = json.Unmarshal(r.Data.Result, &samples[0].Value)
	case model.ValVector.String():
		err = json.Unmarshal(r.Data.Result, &samples)
	default:
		return nil, fmt.Errorf("it gives the type %q", r.Data.ResultType)
	}
	lacksNumber := slices.ContainsFunc(samples, func(one sample) bool { return one.Value == nil })
	if err != nil || lacksNumber {
		return nil, fmt.Errorf("its %s holds something else, such as a histogram", r.Data.ResultType)
	}
	return samples, nil
}

func (one sample) number() float64 { return float64(one.Value.Value) }

func (s Server) judgeSamples(samples []sample, bounds promql.Bounds) finding.Finding {
	if len(samples) == 0 {
		return finding.Unknown("The query's result is empty. Check that %s has the series, or end the query with \"or vector(0)\" if none is good news", s.name)
	}
	total := len(samples)
	numbers := slices.DeleteFunc(samples, func(one sample) bool { return math.IsNaN(one.number()) })
	notANumber := finding.Unknown("The query's result has NaN, as when it divides zero by zero. Check that there is traffic to measure")
	if len(numbers) == 0 {
		return notANumber
	}

	byValue := func(a, b sample) int { return cmp.Compare(a.number(), b.number()) }
	lowest := slices.MinFunc(numbers, byValue)
	highest := slices.MaxFunc(numbers, byValue)
	switch {
	case highest.number() > bounds.Max:
		return finding.Fail("The query gave %s, which is above the max of %g", s.describe(highest), bounds.Max)
	case lowest.number() < bounds.Min:
		return finding.Fail("The query gave %s, which is below the min of %g", s.describe(lowest), bounds.Min)
	case len(numbers) < total:
		return notANumber
	case total == 1:
		return finding.Pass("The query gave %s, which is within its bounds", s.describe(lowest))
	}
	return finding.Pass("The query gave %d values from %g to %g, which are within its bounds", total, lowest.number(), highest.number())
}

func (s Server) describe(one sample) string {
	if len(one.Metric) == 0 {
		return fmt.Sprintf("%g", one.number())
	}
	return fmt.Sprintf("%g for %s", one.number(), s.redactor.Quote(one.Metric.String()))
}
