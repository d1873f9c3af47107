package testcluster

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	code := m.Run()
	if err := Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func TestEndpointsShowAnOutageThatEndsByItself(t *testing.T) {
	c := WithControllers(t)
	namespace := c.Namespace(t)
	apply := func(version string) {
		t.Helper()
		var manifests strings.Builder
		for name, kind := range map[string]string{"web": "Deployment", "db": "StatefulSet", "agent": "DaemonSet"} {
			replicas := map[bool]string{true: "replicas: 2,"}[kind != "DaemonSet"]
			fmt.Fprintf(&manifests, `---
{apiVersion: apps/v1, kind: %[1]s, metadata: {name: %[2]s}, spec: {%[4]s selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s, version: %[3]s}}, spec: {containers: [{name: main, image: app}]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: %[2]s}, spec: {ports: [{port: 80}], selector: {app: %[2]s}}}
---
{apiVersion: v1, kind: Service, metadata: {name: %[2]s-version}, spec: {ports: [{port: 80}], selector: {app: %[2]s, version: %[3]s}}}
`, kind, name, version, replicas)
		}
		cmd := exec.CommandContext(t.Context(), "kubectl", append(c.Flags(), "--namespace", namespace, "apply", "--server-side", "-f", "-")...)
		cmd.Stdin = strings.NewReader(manifests.String())
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	apply("v1")
	c.WaitForRollout(t, namespace)
	endpoints, release := c.WatchEndpoints(t, namespace), c.HoldPods(namespace)
	apply("v2")
	c.WaitForEndpoints(t, namespace)
	release()
	c.WaitForRollout(t, namespace)
	for service, fewest := range map[string]int{"web": 2, "db": 1, "agent": 1, "web-version": 0, "db-version": 0, "agent-version": 0} {
		if len(endpoints.Fewest(service)) != fewest || len(endpoints.Current(service)) != 2 {
			t.Errorf("%s: want %d pods at the fewest and 2 at the end, got %v", service, fewest, endpoints.History(service))
		}
	}

	out, _ := exec.CommandContext(t.Context(), "kubectl", append(c.Flags(), "--kubeconfig", c.KubeconfigAs(t, "guest"), "get", "pods")...).CombinedOutput()
	if !strings.Contains(string(out), `User "guest" cannot list`) {
		t.Errorf("a user with no role got: %s", out)
	}
}
