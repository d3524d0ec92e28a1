package readiness

// This file keeps the values of Secrets out of text that comes from a workload cluster.

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
)

const (
	redacted = "[redacted]"
	// maxQuote bounds the bytes of quoted text, which leaves room for the rest of a message.
	maxQuote = 400
	// maxScrubbed bounds the bytes that are looked at. No termination message is longer.
	maxScrubbed = 4096
	// minFragment is the length from which any part of a value is redacted.
	minFragment = 8
	// minWord is the length from which a word of a value, such as a password in a file, is redacted.
	minWord = 5
)

// webToken matches a JSON Web Token, such as the service account's token that most pods have.
var webToken = regexp.MustCompile(`eyJ[\w-]{8,}(\.[\w-]+){0,2}`)

// Redactor decides what may be quoted. Its zero value is safe for an add-on that is not
// confidential: it knows no Secret, so it quotes nothing that a pod which reads one has written.
type Redactor struct {
	// Confidential leaves out all free text, and images. It is for objects that came from a Secret.
	Confidential bool
	// Secrets have the values to take out of free text.
	Secrets []Secret
}

// Secret is a Secret in a workload cluster whose values are known.
type Secret struct {
	Namespace string
	Name      string
	Values    []string
	// ChangedAt is by the cluster's clock. A pod from before then may have read other values.
	ChangedAt time.Time
	// IsShared is true if somebody else may have put further values into the Secret.
	IsShared bool
}

// Quote returns text from the cluster as one short line, without the values of Secrets.
func (r Redactor) Quote(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	if r.Confidential {
		return redacted + ", since it came from a Secret: see the object in the cluster"
	}

	text = text[:min(len(text), maxScrubbed)]
	text = webToken.ReplaceAllString(r.scrub(text), redacted)
	isGap := func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }
	text = strings.Join(strings.FieldsFunc(text, isGap), " ")
	if len(text) > maxQuote {
		// A log ends with the error, and a stack trace starts with it.
		text = text[:maxQuote/2] + " ... " + text[len(text)-maxQuote/2:]
	}
	return strings.ToValidUTF8(text, "")
}

// quoteOutput is Quote for what a pod has written, which can repeat any Secret that the pod reads.
func (r Redactor) quoteOutput(pod *corev1.Pod, text string) string {
	if text == "" || r.Confidential {
		return r.Quote(text)
	}
	for _, name := range secretsReadBy(pod) {
		if !r.knows(pod, name) {
			return redacted + ", since the pod reads Secret " + name + ": see the pod in the cluster"
		}
	}
	return r.Quote(text)
}

func (r Redactor) image(image string) string {
	if r.Confidential {
		return redacted
	}
	return image
}

// knows reports whether all values are known that a pod can have read from a Secret.
func (r Redactor) knows(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(r.Secrets, func(secret Secret) bool {
		isUnchanged := !pod.CreationTimestamp.Time.Before(secret.ChangedAt)
		return secret.Namespace == pod.Namespace && secret.Name == name && !secret.IsShared && isUnchanged
	})
}

// scrub replaces values, their usual encodings and their parts.
func (r Redactor) scrub(text string) string {
	if len(r.Secrets) == 0 {
		return text
	}
	m := newMask(text)
	for _, secret := range r.Secrets {
		for _, value := range secret.Values {
			trimmed := strings.TrimSpace(strings.TrimPrefix(value, "\ufeff"))
			m.hide(trimmed)
			m.hide(url.QueryEscape(trimmed))
			m.hide(base64.RawStdEncoding.EncodeToString([]byte(trimmed)))
			m.hide(base64.RawStdEncoding.EncodeToString([]byte(value)))
			m.hideWordsOf(trimmed)
		}
	}
	return m.String()
}

// mask marks the bytes of a text that are to be left out.
type mask struct {
	text   string
	hidden []bool
	// starts has where each piece of the text starts, for all pieces of up to minFragment bytes.
	starts map[string][]int
}

func newMask(text string) *mask {
	m := &mask{text: text, hidden: make([]bool, len(text)), starts: map[string][]int{}}
	for start := range len(text) {
		for end := start + 1; end <= min(start+minFragment, len(text)); end++ {
			m.starts[text[start:end]] = append(m.starts[text[start:end]], start)
		}
	}
	return m
}

// hide marks a short value, or every fragment of a long value.
func (m *mask) hide(value string) {
	length := min(len(value), minFragment)
	for offset := 0; offset+length <= len(value); offset++ {
		piece := value[offset : offset+length]
		for _, start := range m.starts[piece] {
			for i := range length {
				m.hidden[start+i] = true
			}
		}
		delete(m.starts, piece)
	}
}

func (m *mask) hideWordsOf(value string) {
	isSeparator := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`"':=,;@/&`, c) }
	for word := range strings.FieldsFuncSeq(value, isSeparator) {
		if len(word) >= minWord && len(word) < minFragment {
			m.hide(word)
		}
	}
}

func (m *mask) String() string {
	var text strings.Builder
	for i, isHidden := range m.hidden {
		switch {
		case !isHidden:
			text.WriteByte(m.text[i])
		case i == 0 || !m.hidden[i-1]:
			text.WriteString(redacted)
		}
	}
	return text.String()
}

// secretsReadBy names the Secrets in a pod's environment and volumes.
func secretsReadBy(pod *corev1.Pod) []string {
	var names []string
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, variable := range container.Env {
			if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
				names = append(names, variable.ValueFrom.SecretKeyRef.Name)
			}
		}
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				names = append(names, source.SecretRef.Name)
			}
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	}
	return names
}
