package cni

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/spoke/cniconfig"
)

func parse(g Gomega, settings string) *renderer {
	r := &renderer{spokeImage: "registry.example.com/spoke"}
	g.Expect(yaml.UnmarshalStrict([]byte(settings), r)).To(Succeed())
	r.Default()
	return r
}

func TestThePlatformIsDetected(t *testing.T) {
	version := func(text string) addon.Facts {
		return addon.Facts{View: template.View{Cluster: template.Cluster{Version: text}}}
	}

	node := func(label, kubelet string) addon.Facts {
		return addon.Facts{Nodes: []*corev1.Node{{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{label: "x"}},
			Status:     corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{KubeletVersion: kubelet}},
		}}}
	}

	tests := map[string][]addon.Facts{
		"/opt/cni/bin":                          {{}, version("v1.34.3+rke2r1"), node("other", "v1.34.3")},
		"/var/lib/cni/bin":                      {{CRDs: sets.New(openShiftCRD)}, node("node.openshift.io/os_id", "")},
		"/var/lib/rancher/k3s/data/cni":         {version("v1.34.1+k3s1"), node("other", "v1.31.2+k3s1")},
		"/var/lib/rancher/k3s/data/current/bin": {version("v1.31.1+k3s1"), version("v1.27.16+k3s1")},
		"/home/kubernetes/bin":                  {version("v1.34.1-gke.1000"), node("cloud.google.com/gke-nodepool", "")},
	}

	for directory, clusters := range tests {
		for _, facts := range clusters {
			NewWithT(t).Expect(detectPlatform(facts).binDirectory).To(Equal(directory))
		}
	}
}

func TestBadSettingsNameTheField(t *testing.T) {
	const head = `"cniVersion": "1.0.0", "name": "n"`
	causes := map[string]string{
		`configs: {a.conf: '{"cniVersion": "1.0.1", "name": "n", "type": "a"}'}`:                                                    "cniVersion is missing or invalid",
		`configs: {a.conf: '{` + head + `, "type": "a", "mtu": "{{ 1450 }}"}'}`:                                                     "mtu must not be a JSON string",
		`configs: {a.conf: '{` + head + `, "type": "a", "ipam": {"type": "host-local", "ranges": [[{"subnet": "10.0.0.0/33"}]]}}'}`: "not a CIDR",
		"plugins: [../bridge]":                                                                    "spec.plugins",
		"binDirectory: opt/cni":                                                                   "spec.binDirectory",
		"binDirectory: /opt/..":                                                                   "spec.binDirectory",
		"sourceDirectory: /cni":                                                                   "spec.image: Required",
		"existingFiles: Sometimes":                                                                "spec.existingFiles",
		"configs: {bridge.yaml: ''}":                                                              "ends in .conflist",
		"binDirectory: /a, configDirectory: /a/":                                                  "must differ",
		"updateStrategy: {rollingUpdate: {maxSurge: 1}}":                                          "maxSurge",
		`configs: {a.conf: '{"name": "n", "type": "bridge"}'}`:                                    "cniVersion is missing",
		`configs: {a.conf: '{"cniVersion": 1.0, "name": "n", "type": "bridge"}'}`:                 "cniVersion must not be a JSON number",
		`configs: {a.conf: '{` + head + `, "plugins": [{"type": "bridge"}]}'}`:                    "must end in .conflist",
		`configs: {a.conflist: '{` + head + `, "plugins": [{"type": "bridge"}, {"mtu": 1}]}'}`:    "plugins[1].type is missing",
		`configs: {a.conf: '{` + head + `, "type": "bridge", "ipam": {"subnet": "{{ .Node"}}'}`:   "ipam.subnet",
		`configs: {a.conf: '{` + head + `, "type": "bridge", "mtu": {{ .Cluster.Labels.mtu }}}'}`: "inside a quoted string",
		`configs: {a.conf: '` + strings.Repeat("#", 300<<10) + `'}`:                               "larger than 256 KiB",
		"nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Is}]}]}}": "spec.nodeAffinity",
	}

	for settings, cause := range causes {
		g := NewWithT(t)
		g.Expect(parse(g, "{"+settings+"}").Validate(field.NewPath("spec")).ToAggregate()).To(MatchError(ContainSubstring(cause)), cause)
	}

	noImage := &renderer{}
	noImage.Default()
	NewWithT(t).Expect(noImage.Validate(nil).ToAggregate()).To(MatchError(ContainSubstring("--spoke-image")))
}

func TestVariantsOfAConfigGiveTheSameFile(t *testing.T) {
	g := NewWithT(t)
	configMap := func(text string) *corev1.ConfigMap {
		r := parse(g, "{}")
		r.Configs = map[string]string{"a.conf": text}
		g.Expect(r.Validate(nil)).To(BeEmpty(), text)
		config, err := r.configMap(addon.Facts{View: template.View{Cluster: template.Cluster{Name: `a"b`}}})
		g.Expect(err).NotTo(HaveOccurred())
		return config
	}

	want := configMap(`{"cniVersion":"1.0.0","name":"n","type":"a","mark":4294967295,"note":"{{ .Cluster.Name }}/"}`)
	g.Expect(want.Data["a.conf"]).To(And(ContainSubstring(`"mark": 4294967295`), ContainSubstring(`"note": "a\"b/"`)))
	tests := []string{
		"\uFEFF\r\n{\r\n\t\"cniVersion\": \"1.0.0\",\r\n\t\"name\": \"n\", \"type\": \"a\", \"mark\": 4294967295, \"note\": \"{{ .Cluster.Name }}\\/\"\r\n}\r\n\r\n",
		"---\n# YAML\ncniVersion: 1.0.0\nname: 'n'\ntype: a\nmark: 4294967295\nnote: '{{ .Cluster.Name }}/'\n---\n",
	}

	for _, text := range tests {
		g.Expect(configMap(text)).To(Equal(want))
	}
}

func TestEachOfManyNodesGetsItsOwnConfigAndNoneRestartsAnother(t *testing.T) {
	g := NewWithT(t)
	r := parse(g, `{configs: {a.conf: '{"cniVersion":"1.0.0","name":"n","type":"a","subnet":"{{ .Node.PodCIDR }}"}'}}`)
	facts := addon.Facts{Nodes: []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "unallocated"}}}}
	few, err := r.configMap(facts)
	g.Expect(err).NotTo(HaveOccurred())
	for i := range 5000 {
		facts.Nodes = append(facts.Nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i)},
			Spec:       corev1.NodeSpec{PodCIDRs: []string{fmt.Sprintf("10.%d.%d.0/24", i/256, i%256)}},
		})
	}

	many, err := r.configMap(facts)

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(many.Name).To(Equal(few.Name))
	table := many.BinaryData[cniconfig.TableFile]
	g.Expect(cniconfig.Lookup(table, "node-257")).To(HaveField("Files", HaveKeyWithValue("a.conf", ContainSubstring("10.1.1.0/24"))))
	g.Expect(cniconfig.Lookup(table, "unallocated")).To(HaveField("Error", And(ContainSubstring("configs[a.conf]: subnet"), ContainSubstring("no spec.podCIDR"))))
	g.Expect(cniconfig.Lookup(table, "unknown")).To(BeNil())
}
