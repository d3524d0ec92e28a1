---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report-prod
  namespace: tools
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - image: mirror.example.com/library/busybox
            name: report
          imagePullSecrets:
          - name: manifestbundle-example-pull-pull
---
apiVersion: v1
data:
  region: bm9ydGg=
kind: Secret
metadata:
  name: regional
---
apiVersion: v1
data:
  .dockerconfigjson: e30=
kind: Secret
metadata:
  name: manifestbundle-example-pull-pull
  namespace: tools
type: kubernetes.io/dockerconfigjson
