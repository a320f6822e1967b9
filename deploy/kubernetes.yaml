# Push the image to your registry, name it below, and: kubectl apply -f deploy/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rotiou
spec:
  selector:
    matchLabels: { app: rotiou }
  template:
    metadata:
      labels: { app: rotiou }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9000" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause below, and then ROTIOU_SHUTDOWN_TIMEOUT.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: rotiou
          image: rotiou:0.1.0
          ports:
            - { name: http, containerPort: 8000 }
            - { name: metrics, containerPort: 9000 }
          env:
            # Scrape annotations cannot carry a key. The Service below leaves this port out.
            - { name: ROTIOU_METRICS_PORT, value: "9000" }
            # kubectl create secret generic rotiou --from-literal=api-key=KEY
            - name: ROTIOU_API_KEY
              valueFrom:
                secretKeyRef: { name: rotiou, key: api-key, optional: true }
          resources:
            requests: { cpu: "2", memory: 1Gi }
            # One worker for each core of the limit. docs/operations.md derives the memory.
            limits: { cpu: "2", memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          startupProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 1
            failureThreshold: 180
          readinessProbe:
            httpGet: { path: /readyz, port: http }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 3
          lifecycle:
            # Traffic goes on arriving for a moment after a pod is told to stop.
            preStop:
              exec: { command: [sleep, "5"] }
---
apiVersion: v1
kind: Service
metadata:
  name: rotiou
spec:
  selector: { app: rotiou }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rotiou
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: rotiou }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
