apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-web
  labels:
    app: web
    team: storefront
spec:
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
        tier: frontend # the database's policy admits this
    spec:
      containers:
      - name: web
        image: registry.example.com:5000/shop/web:1.10
        env:
        - name: SERVICE_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['app']
---
apiVersion: v1
kind: Service
metadata:
  name: shop-web
  labels:
    app: web
    team: storefront
spec:
  selector:
    app: web
  ports:
  - port: 80
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shop-web
  labels:
    team: storefront
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: web
