package labels_test

import (
	"fmt"
	"log"

	"github.com/krm-labels/krm-labels/pkg/labels"
)

const statefulSet = `apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  template:
    metadata:
      labels: {app: db}
  selector:
    matchLabels: {app: db}
  volumeClaimTemplates:
  - metadata: {name: data} # never updated
`

func ExampleApply() {
	config := labels.Config{Labels: []labels.Rule{{
		Pairs:            map[string]string{"version": "1.10"},
		IncludeTemplates: new(true),
	}}}
	result, err := labels.Apply(config, []labels.File{{Data: []byte(statefulSet)}}, labels.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", result.Stream())
	// Output:
	// apiVersion: apps/v1
	// kind: StatefulSet
	// metadata:
	//   name: db
	//   labels:
	//     version: "1.10"
	// spec:
	//   template:
	//     metadata:
	//       labels: {app: db, version: "1.10"}
	//   selector:
	//     matchLabels: {app: db}
	//   volumeClaimTemplates:
	//   - metadata: {name: data} # never updated
}

func ExampleCheck() {
	live := []labels.File{{Data: []byte(statefulSet)}}
	config := labels.Config{Labels: []labels.Rule{{Pairs: map[string]string{"team": "blue"}, IncludeVolumeClaimTemplates: true}}}
	next, err := labels.Apply(config, live, labels.Options{})
	if err != nil {
		log.Fatal(err)
	}
	report, err := labels.Check(labels.Config{}, live, []labels.File{{Data: next.Stream()}}, labels.Options{})
	fmt.Println("passes:", err == nil)
	for _, f := range report.Findings {
		fmt.Println(f.Code, f.Object, f.Field)
	}
	// Output:
	// passes: false
	// update-rejected StatefulSet/db spec.volumeClaimTemplates[0].metadata.labels
}
