package delivery_test

import (
	"fmt"

	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

// webImage is an image whose pods get ready where there are Nodes.
const webImage = "registry.invalid/web"

// configMapWithData returns a ConfigMap whose data is given in YAML's flow style.
func configMapWithData(name, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}\n", name, data)
}

// configMapWithMetadata returns an empty ConfigMap whose further metadata is given in YAML's flow style.
func configMapWithMetadata(name, metadata string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, %s}}\n", name, metadata)
}

// claim returns a PersistentVolumeClaim. After createStorageClass it is ready without a volume.
func claim(name string) string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %s}
spec: {storageClassName: $ID, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`, name)
}

// createStorageClass creates the class $ID, which binds a claim only when a pod uses it.
func createStorageClass(f *inprocess.Test) {
	f.T.Helper()
	f.ApplyInWorkload(`
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: $ID}
provisioner: example.com/none
volumeBindingMode: WaitForFirstConsumer`)
}

// statefulSet returns a StatefulSet with no replicas and one claim template.
func statefulSet(name, whenDeleted, service string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %[1]s}, spec: {replicas: 0, serviceName: %[3]s, selector: {matchLabels: {app: %[1]s}},
  persistentVolumeClaimRetentionPolicy: {whenDeleted: %[2]s},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: db, image: registry.invalid/db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
`, name, whenDeleted, service)
}
