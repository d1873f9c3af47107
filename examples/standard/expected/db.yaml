apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop-db
  labels:
    app.kubernetes.io/name: postgres
    team: data
    app.kubernetes.io/instance: shop-db
    app.kubernetes.io/version: "17.2"
spec:
  serviceName: shop-db
  selector:
    matchLabels:
      app.kubernetes.io/name: postgres
  template:
    metadata:
      labels:
        app.kubernetes.io/name: postgres
        app.kubernetes.io/component: database
        app.kubernetes.io/instance: shop-db
        app.kubernetes.io/version: "17.2"
        team: data
    spec:
      containers:
      - name: postgres
        image: postgres:17.2
  volumeClaimTemplates:
  - metadata:
      name: data
      labels:
        app: postgres # renamed only under includeVolumeClaimTemplates
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: 1Gi
---
apiVersion: v1
kind: Service
metadata:
  name: shop-db
  labels:
    app.kubernetes.io/name: postgres
    team: data
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: postgres
  ports:
  - port: 5432
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: shop-db
  labels:
    team: data
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: postgres
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - {key: app.kubernetes.io/component, operator: In, values: [frontend]}
