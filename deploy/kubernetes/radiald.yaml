# radiald itself. Set both images, here and in the ConfigMap, to ones that your nodes can pull.
apiVersion: v1
kind: Namespace
metadata:
  name: radial
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: radiald
  namespace: radial
---
# Copied to the volume on the first start. From then on, radiald's own commands edit that copy.
apiVersion: v1
kind: ConfigMap
metadata:
  name: radiald
  namespace: radial
data:
  radial.json: |
    {
      "version": 1,
      "run": {
        "runner": "kubernetes",
        "image": "registry.example/radial-turn:0.1.0",
        "turnListen": { "address": "0.0.0.0", "port": 7411, "advertise": "radiald.radial.svc" }
      }
    }
---
apiVersion: v1
kind: Service
metadata:
  name: radiald
  namespace: radial
spec:
  clusterIP: None
  # Turns keep calling while radiald drains, when its pod no longer counts as ready.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: radiald
  ports:
    - name: turns
      port: 7411
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: radiald
  namespace: radial
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: radiald
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: radial-turns
          podSelector:
            matchLabels:
              radial/purpose: turn
      ports:
        - { protocol: TCP, port: 7411 }
    # Peers of private spaces, which authenticate by key.
    - ports:
        - protocol: UDP
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: radiald
  namespace: radial
spec:
  serviceName: radiald
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: radiald
  template:
    metadata:
      labels:
        app.kubernetes.io/name: radiald
    spec:
      serviceAccountName: radiald
      enableServiceLinks: false
      terminationGracePeriodSeconds: 600
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # The default would make keys and sessions readable by the group at every start.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: setup
          image: &image registry.example/radiald:0.1.0
          command:
            - sh
            - -ec
            - |
                umask 077
                mkdir -p "$RADIAL_DATA_DIR" && cd "$RADIAL_DATA_DIR"
                [ -e radial.json ] || cat /etc/radial/radial.json >radial.json
                if grep -q '"profiles"' radial.json; then exit; fi
                echo "Waiting for: kubectl -n radial exec -it radiald-0 -c setup -- radiald init"
                until grep -q '"profiles"' radial.json; do sleep 2; done
                # Ending this container would cut off an init that is still publishing its record.
                sleep 20
          env: &env
            - name: RADIAL_DATA_DIR
              value: /var/lib/radial/data
            - name: HOME
              value: /tmp
          envFrom: &credentials
            - secretRef:
                name: radiald
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts: &mounts
            - { name: data, mountPath: /var/lib/radial }
            - { name: seed, mountPath: /etc/radial }
            - { name: tmp, mountPath: /tmp }
      containers:
        - name: radiald
          image: *image
          env: *env
          envFrom: *credentials
          securityContext: *confined
          volumeMounts: *mounts
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 2Gi }
      volumes:
        - name: seed
          configMap:
            name: radiald
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
