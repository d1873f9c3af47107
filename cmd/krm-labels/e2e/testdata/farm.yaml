apiVersion: acme.test/v1
kind: Farm
metadata: {name: north}
spec:
  worker: {spec: {containers: [], volumes: [{claim: {spec: {}}}]}}
  crews: {day: {}, night: {spec: {containers: []}}}
  disks: [{spec: {accessModes: [ReadWriteOnce]}}]
  openMetadata: {}
  embedded: {apiVersion: v1, kind: Pod}
  noAnnotations: {}
  named: {metadata: {name: a}}
  unnamed: {}
  bareTemplate: {spec: {containers: []}}
  noMetadataTemplate: {spec: {containers: []}}
  fixedKeys: {metadata: {labels: {app: a}}}
  flatMetadata: {}
  secretTemplate: {metadata: {}}
  extras: {podTemplate: {spec: {containers: []}}, volumeClaimTemplates: [{}]}
  openTemplate: {spec: {containers: []}}
  openSpecTemplate: {spec: {containers: []}}
