---
apiVersion: shop.acme.test/v1
kind: Farm
metadata:
  name: north
spec:
  worker:
    spec:
      containers:
      - name: main
        image: app
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: farms.shop.acme.test
spec:
  group: shop.acme.test
  scope: Namespaced
  names: {kind: Farm, plural: farms}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              worker:
                type: object
                properties:
                  metadata:
                    type: object
                    properties:
                      labels: {type: object, additionalProperties: {type: string}}
                  spec:
                    type: object
                    properties:
                      containers:
                        type: array
                        items: {type: object, x-kubernetes-preserve-unknown-fields: true}
