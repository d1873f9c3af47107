apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop-db
  labels:
    app: postgres
    team: data
spec:
  serviceName: shop-db
  selector:
    matchLabels:
      app: postgres
  template:
    metadata:
      labels:
        app: postgres
        tier: database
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
    app: postgres
    team: data
spec:
  clusterIP: None
  selector:
    app: postgres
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
      app: postgres
  ingress:
  - from:
    - podSelector:
        matchExpressions:
        - {key: tier, operator: In, values: [frontend]}
