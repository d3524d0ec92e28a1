package readiness

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// podWith returns the pod on-b, with a status in YAML.
func podWith(t *testing.T, status string) *corev1.Pod {
	t.Helper()
	pod := newPod("b", "2", corev1.ConditionFalse)
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(status), &pod.Status)).To(Succeed())
	return pod
}

func crashed(t *testing.T, message string) *corev1.Pod {
	t.Helper()
	pod := podWith(t, "containerStatuses: [{name: agent, state: {terminated: {exitCode: 1, reason: Error}}}]")
	pod.Status.ContainerStatuses[0].State.Terminated.Message = message
	return pod
}

func TestAPodIsDescribedByItsOwnError(t *testing.T) {
	const (
		crash    = "{terminated: {exitCode: 2, reason: Error, message: \"no\\n device\"}}"
		exited   = "exited with code 2 (Error): no device"
		badImage = "cannot pull its image (ImagePullBackOff): check the name, images.mirrors and images.pullSecrets"
	)
	container := func(fields string) string { return "containerStatuses: [{name: agent, " + fields + "}]" }
	for _, test := range []struct {
		status   string
		severity Severity
		text     string
	}{
		{container("state: " + crash), Failing, exited},
		{container("restartCount: 4, state: {waiting: {reason: CrashLoopBackOff, message: back-off 40s}}, lastState: " + crash), Failing, exited},
		{container("restartCount: 5, state: {running: {}}, lastState: " + crash), Failing, exited},
		{"{conditions: [{type: Ready, status: 'True'}], " + container("ready: true, state: {running: {}}, lastState: "+crash) + "}", Recovered, exited},
		{container("restartCount: 2, state: {terminated: {exitCode: 0, reason: Completed}}"), Failing, "exited with code 0 (Completed)"},
		{container("state: {waiting: {reason: ErrImagePull, message: rpc error}}"), Failing, badImage},
		{container("state: {waiting: {reason: ImagePullBackOff, message: Back-off}}"), Failing, badImage},
		{container("state: {waiting: {reason: CreateContainerConfigError, message: no key}}"), Failing, "cannot start (CreateContainerConfigError): no key"},
		{container("state: {waiting: {reason: ContainerCreating}}"), Waiting, "has not started"},
		{container("state: {running: {}}, lastState: {terminated: {exitCode: 255, reason: Unknown}}"), Waiting, "is running and is not ready"},
		{"{phase: Failed, reason: Evicted, message: Low on memory}", Failing, "has failed (Evicted): Low on memory"},
		{"conditions: [{type: PodScheduled, status: 'False', message: 'Insufficient cpu. preemption: no victims'}]", Failing, "cannot be scheduled: Insufficient cpu."},
		{"conditions: [{type: Ready, status: 'True'}]", Healthy, "is ready"},
	} {
		report := DescribePod(podWith(t, test.status), Redactor{})
		NewWithT(t).Expect(report.String()).To(Equal("Pod on-b on node b, container agent (image agent:1), "+test.text), test.status)
		NewWithT(t).Expect(report.Severity).To(Equal(test.severity), test.status)
	}
}

func TestAFailingInitContainerIsNamed(t *testing.T) {
	pod := podWith(t, `{initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 1}}}],
  containerStatuses: [{name: agent, state: {waiting: {reason: PodInitializing}}}]}`)
	pod.Spec.InitContainers = []corev1.Container{{Name: "setup", Image: "setup:1"}}
	NewWithT(t).Expect(DescribePod(pod, Redactor{})).To(And(HaveField("Container", "setup"), HaveField("Image", "setup:1")))
}

func TestTheValuesOfSecretsAreTakenOut(t *testing.T) {
	const key = "k3y/with+signs=0123456789"
	redactor := Redactor{Secrets: []Secret{{Values: []string{"\ufeff" + key + "\r\n", "pin", "user: bob\npassword: s3sam\n", ""}}}}
	for text, want := range map[string]string{
		"bad key " + key + "!":                                     "bad key [redacted]!",
		"bad key ...23456789":                                      "bad key ...[redacted]",
		"GET /?k=k3y%2Fwith%2Bsigns%3D0123456789":                  "GET /?k=[redacted]",
		"got " + base64.RawStdEncoding.EncodeToString([]byte(key)): "got [redacted]",
		"wrong: pin":       "wrong: [redacted]",
		"denied for s3sam": "denied for [redacted]",
		"Bearer eyJhbGciOiJSUzI1NiJ9.e30.c2ln refused": "Bearer [redacted] refused",
		"no\x1b\ndevice": "no device",
	} {
		NewWithT(t).Expect(redactor.Quote(text)).To(Equal(want))
	}
}

func TestLongOutputKeepsItsStartAndItsEnd(t *testing.T) {
	quoted := Redactor{}.Quote("panic" + strings.Repeat("ü", 1500) + "fatal")
	NewWithT(t).Expect(quoted).To(And(HavePrefix("panic"), HaveSuffix("fatal"), WithTransform(func(s string) int { return len(s) }, BeNumerically("<", 410))))
}

func TestOutputIsQuotedOnlyIfAllThatThePodCanHaveReadIsKnown(t *testing.T) {
	pod := crashed(t, "bad key hunter2")
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "key"}}}}
	const withheld = "[redacted], since the pod reads Secret key: see the pod in the cluster"
	for name, test := range map[string]struct {
		secret Secret
		detail string
	}{
		"known":          {Secret{Namespace: "ns", Name: "key", Values: []string{"hunter2"}, ChangedAt: start}, "bad key [redacted]"},
		"not delivered":  {Secret{Namespace: "other", Name: "key"}, withheld},
		"rotated since":  {Secret{Namespace: "ns", Name: "key", Values: []string{"hunter3"}, ChangedAt: start.Add(time.Second)}, withheld},
		"another writer": {Secret{Namespace: "ns", Name: "key", IsShared: true}, withheld},
	} {
		NewWithT(t).Expect(DescribePod(pod, Redactor{Secrets: []Secret{test.secret}}).Detail).To(Equal(test.detail), name)
	}
}

func TestAConfidentialPodShowsNeitherItsImageNorItsOutput(t *testing.T) {
	NewWithT(t).Expect(DescribePod(crashed(t, "hunter2"), Redactor{Confidential: true}).String()).
		To(HavePrefix("Pod on-b on node b, container agent (image [redacted]), exited with code 1 (Error): [redacted]"))
}
