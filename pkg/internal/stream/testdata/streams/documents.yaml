apiVersion: v1
kind: A
metadata: &m
  name: a
---
# b
apiVersion: v1
kind: A
note: |+
  text

---
"apiVersion": v1
kind: A
metadata: {name: &x c, also: *x}
---
a:
