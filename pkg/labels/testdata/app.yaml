---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-web
  namespace: prod
spec:
  selector:
    matchLabels:
      app: shop-web
  template:
    metadata:
      labels:
        app: shop-web
        tier: front
    spec:
      containers:
      - name: web
        image: shop-web:1.4
        args: [--listen=:8080]
        resources:
          requests:
            cpu: 250m
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop-db
  namespace: prod
spec:
  serviceName: shop-db
  selector:
    matchLabels:
      app: shop-db
  template:
    metadata:
      labels:
        app: shop-db
    spec:
      containers:
      - name: db
        image: postgres:17
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests:
          storage: 1Gi
---
apiVersion: v1
kind: Service
metadata:
  name: shop-web
  namespace: prod
spec:
  selector:
    app: shop-web
  ports:
  - port: 80
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: shop-db
  namespace: prod
spec:
  podSelector:
    matchLabels:
      app: shop-db
  ingress:
  - from:
    - podSelector:
        matchLabels:
          app: shop-web
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
  namespace: prod
data:
  motd: |
    Closed on Sundays.
