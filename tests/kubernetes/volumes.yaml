apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: kubernetes.io/no-provisioner
---
# Not hostPath, to which the kubelet applies no fsGroup.
apiVersion: v1
kind: PersistentVolume
metadata: {name: volume-NUMBER}
spec:
  storageClassName: local
  capacity: {storage: 32Gi}
  accessModes: [ReadWriteOnce, ReadWriteMany]
  local: {path: /var/lib/volumes/NUMBER}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [host-1]}]}]
