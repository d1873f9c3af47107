apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-web
  labels:
    app.kubernetes.io/name: web
    team: storefront
    app.kubernetes.io/instance: shop-web
    app.kubernetes.io/version: "1.10"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: web
  template:
    metadata:
      labels:
        app.kubernetes.io/name: web
        app.kubernetes.io/component: frontend # the database's policy admits this
        app.kubernetes.io/instance: shop-web
        app.kubernetes.io/version: "1.10"
        team: storefront
    spec:
      containers:
      - name: web
        image: registry.example.com:5000/shop/web:1.10
        env:
        - name: SERVICE_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.labels['app.kubernetes.io/name']
---
apiVersion: v1
kind: Service
metadata:
  name: shop-web
  labels:
    app.kubernetes.io/name: web
    team: storefront
spec:
  selector:
    app.kubernetes.io/name: web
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
      app.kubernetes.io/name: web
