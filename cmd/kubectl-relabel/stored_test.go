package main

import (
	"os"
	"strings"
	"testing"
)

func TestAnUnfinishedMoveOfFormatVersion1IsFinished(t *testing.T) {
	s := newSite(t)
	db := func(selector string) string {
		return workload{Kind: "StatefulSet", Name: "db", Labels: "app: db, name: db", Selector: selector}.String()
	}
	s.up(strings.Replace(db("app: db"), "whenDeleted: Delete", "whenDeleted: Retain", 1))
	pods := s.facts(uid, "pods")
	s.kubectl("delete", "statefulset/db", "--cascade=orphan")
	stored, err := os.ReadFile("testdata/unfinished-v1.yaml")
	must(t, err)
	s.kubectl("create", "-f", s.write("stored.yaml", strings.ReplaceAll(string(stored), "NAMESPACE", s.namespace)))
	s.write("new.yaml", db("name: db"))

	s.kubectl("annotate", "lease/kubectl-relabel", "--overwrite", "krm-labels/version=2")
	s.want(s.moveThrough(s.readOnly()), 1, "Lease/", `format version "2", and this release reads version 1`)
	s.kubectl("annotate", "lease/kubectl-relabel", "--overwrite", "krm-labels/version=1")

	s.want(s.relabel(moveNew...), 0, "finish creating it again")
	s.same("selector, owner and claims", `{"name":"db"} Apply db {"name":"db"}`, s.kubectl("get", "statefulset/db", "pvc/data-db-0", "--show-managed-fields", "-o",
		`jsonpath={.items[0].spec.selector.matchLabels} {.items[0].metadata.managedFields[?(@.manager=="pipeline")].operation} `+
			`{.items[1].metadata.ownerReferences[0].name} {.items[1].metadata.labels}`))
	s.same("pods", pods, s.facts(uid, "pods"))
	s.same("leftovers", []string(nil), s.facts(uid, "configmaps", "leases"))
}
