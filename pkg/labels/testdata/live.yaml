---
apiVersion: apps/v1
kind: Deployment
metadata:
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:selector: {}
        f:template:
          f:metadata:
            f:labels:
              f:app: {}
              f:tier: {}
    manager: kubectl
    operation: Apply
  name: shop-web
  namespace: prod
  uid: shop-deployment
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
      - image: shop-web:1.4
        name: web
status:
  readyReplicas: 2
  replicas: 2
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: shop-web-5d8f7c6b9
  namespace: prod
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: Deployment
    name: shop-web
    uid: shop-deployment
  uid: shop-replicaset
spec:
  replicas: 2
  selector:
    matchLabels:
      app: shop-web
      pod-template-hash: 5d8f7c6b9
  template:
    metadata:
      labels:
        app: shop-web
        pod-template-hash: 5d8f7c6b9
        tier: front
    spec:
      containers:
      - image: shop-web:1.4
        name: web
status:
  replicas: 2
---
apiVersion: v1
kind: Service
metadata:
  name: shop-front
  namespace: prod
  uid: shop-service
spec:
  selector:
    app: shop-web
    tier: front
status:
  loadBalancer: {}
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-01-02T03:04:05Z"
  generateName: shop-web-5d8f7c6b9-
  labels:
    app: shop-web
    pod-template-hash: 5d8f7c6b9
    tier: front
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
          f:pod-template-hash: {}
          f:tier: {}
      f:spec:
        f:containers:
          k:{"name":"web"}:
            .: {}
            f:image: {}
    manager: kube-controller-manager
    operation: Update
  name: shop-web-5d8f7c6b9-bcdfg
  namespace: prod
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: ReplicaSet
    name: shop-web-5d8f7c6b9
    uid: shop-replicaset
  uid: shop-pod-bcdfg
spec:
  containers:
  - image: shop-web:1.4
    name: web
  nodeName: node-a
status:
  conditions:
  - lastTransitionTime: "2026-01-02T03:04:06Z"
    status: "True"
    type: Ready
  phase: Running
  podIP: 198.18.0.1
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-01-02T03:04:05Z"
  generateName: shop-web-5d8f7c6b9-
  labels:
    app: shop-web
    pod-template-hash: 5d8f7c6b9
    tier: front
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:app: {}
          f:pod-template-hash: {}
          f:tier: {}
      f:spec:
        f:containers:
          k:{"name":"web"}:
            .: {}
            f:image: {}
    manager: kube-controller-manager
    operation: Update
  name: shop-web-5d8f7c6b9-hjklm
  namespace: prod
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: ReplicaSet
    name: shop-web-5d8f7c6b9
    uid: shop-replicaset
  uid: shop-pod-hjklm
spec:
  containers:
  - image: shop-web:1.4
    name: web
  nodeName: node-a
status:
  conditions:
  - lastTransitionTime: "2026-01-02T03:04:06Z"
    status: "True"
    type: Ready
  phase: Running
  podIP: 198.18.0.1
