# Three replicas with one home. Change the image, the host name and the config, and add the TLS secret.
apiVersion: v1
kind: ConfigMap
metadata:
  name: mcp-facade
data:
  facade.servers.json: |
    {
      "$serve": { "publicUrl": "https://mcp.example.com", "audit": "-" },
      "tracker": { "upstream": { "url": "https://tracker.example.com/mcp" } }
    }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mcp-facade-home
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mcp-facade
spec:
  replicas: 3
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: mcp-facade
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mcp-facade
    spec:
      # More than $serve.limits.drainMs, with the notice before it and the stop after it.
      terminationGracePeriodSeconds: 75
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: mcp-facade
          image: registry.example.com/mcp-facade:0.1.0
          env:
            - name: MCP_FACADE_CONFIG
              value: /etc/mcp-facade/facade.servers.json
          ports:
            - name: http
              containerPort: 7717
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            # The users' servers run in this container too, and need most of it.
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: home
              mountPath: /var/lib/mcp-facade
            - name: config
              mountPath: /etc/mcp-facade
              readOnly: true
      volumes:
        - name: home
          persistentVolumeClaim:
            claimName: mcp-facade-home
        - name: config
          configMap:
            name: mcp-facade
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mcp-facade
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: mcp-facade
---
apiVersion: v1
kind: Service
metadata:
  name: mcp-facade
spec:
  # For clients inside the cluster. The ingress picks pods itself.
  sessionAffinity: ClientIP
  selector:
    app.kubernetes.io/name: mcp-facade
  ports:
    - name: http
      port: 7717
      targetPort: http
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: mcp-facade
  # Any controller will do that keeps a token on one pod, buffers no response, and sends no POST twice.
  annotations:
    nginx.ingress.kubernetes.io/upstream-hash-by: $http_authorization
    nginx.ingress.kubernetes.io/proxy-body-size: 16m
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
spec:
  ingressClassName: nginx
  tls:
    - hosts: [mcp.example.com]
      secretName: mcp-facade-tls
  rules:
    - host: mcp.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: mcp-facade
                port:
                  name: http
