# Where turns and checks run, and all that radiald may do there.
apiVersion: v1
kind: Namespace
metadata:
  name: radial-turns
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: radiald
  namespace: radial-turns
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: radiald
  namespace: radial-turns
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: radiald
subjects:
  - kind: ServiceAccount
    name: radiald
    namespace: radial
---
# Nothing may connect to a sandbox, and it may connect only to radiald, which is its proxy.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: radial-sandbox
  namespace: radial-turns
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: radial-sandbox
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: radial
          podSelector:
            matchLabels:
              app.kubernetes.io/name: radiald
      ports:
        - { protocol: TCP, port: 7411 }
