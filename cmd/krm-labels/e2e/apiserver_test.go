package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	servers    []*exec.Cmd
	namespaces atomic.Int32
	// kubeconfig starts etcd and kube-apiserver on loopback, with no controllers and no nodes.
	kubeconfig = sync.OnceValues(startServers)
)

func stopServers() {
	for _, server := range slices.Backward(servers) {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
}

func freePorts(count int) (ports []int, err error) {
	for range count {
		listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
		if listenErr != nil {
			return nil, listenErr
		}
		defer func() { err = errors.Join(err, listener.Close()) }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

func startServers() (string, error) {
	file := func(name string) string { return filepath.Join(scratch, name) }
	ports, err := freePorts(3)
	if err != nil {
		return "", err
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return "", err
	}
	client, peer := fmt.Sprint("http://127.0.0.1:", ports[0]), fmt.Sprint("http://127.0.0.1:", ports[1])
	address, token := fmt.Sprint("https://127.0.0.1:", ports[2]), rand.Text()
	for name, text := range map[string]string{
		"sa.key":     string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
		"tokens.csv": token + ",admin,admin,system:masters\n",
		"kubeconfig": fmt.Sprintf("{apiVersion: v1, kind: Config, current-context: test, contexts: [{name: test, context: {cluster: test, user: test}}],\n"+
			"clusters: [{name: test, cluster: {server: %q, certificate-authority: certs/apiserver.crt}}], users: [{name: test, user: {token: %q}}]}", address, token),
	} {
		if err := os.WriteFile(file(name), []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	log, err := os.Create(file("servers.log"))
	if err != nil {
		return "", err
	}
	for _, server := range []*exec.Cmd{
		exec.Command("etcd", "--data-dir", file("etcd"), "--listen-client-urls", client, "--advertise-client-urls", client,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer),
		exec.Command("kube-apiserver", "--etcd-servers", client, "--bind-address", "127.0.0.1", "--secure-port", fmt.Sprint(ports[2]),
			"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none", "--cert-dir", file("certs"),
			"--token-auth-file", file("tokens.csv"), "--anonymous-auth=false", "--authorization-mode", "RBAC",
			"--service-account-key-file", file("sa.key"), "--service-account-signing-key-file", file("sa.key"),
			"--service-account-issuer", address, "--service-cluster-ip-range", "10.0.0.0/16", "--disable-admission-plugins", "ServiceAccount"),
	} {
		server.Stdout, server.Stderr = log, log
		if err := server.Start(); err != nil {
			return "", err
		}
		servers = append(servers, server)
	}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		if exec.Command("kubectl", "--kubeconfig", file("kubeconfig"), "--cache-dir", file("cache"), "get", "--raw", "/readyz").Run() == nil {
			return file("kubeconfig"), log.Close()
		}
	}
	text, _ := os.ReadFile(log.Name())
	return "", fmt.Errorf("the API server did not get ready:\n%s", text[max(len(text)-2000, 0):])
}

// cluster gives the flags that aim kubectl at a new namespace of the tests' own server.
type cluster []string

func newCluster(t *testing.T) cluster {
	t.Helper()
	need(t, "etcd", "kube-apiserver", "kubectl")
	config, err := kubeconfig()
	if err != nil {
		t.Fatal(err)
	}
	namespace := fmt.Sprint("test-", namespaces.Add(1))
	c := cluster{"--kubeconfig", config, "--cache-dir", filepath.Join(scratch, "cache"), "--namespace", namespace}
	newShell(t).run("kubectl", c.with("create", "namespace", namespace)...)
	return c
}

func (c cluster) with(args ...string) []string { return slices.Concat(c, args) }

func (c cluster) apply(sh shell, manifests string, flags ...string) outcome {
	sh.Helper()
	// With its compiled-in types kubectl makes the same patches, many times faster.
	return sh.pipe(manifests).try("kubectl", append(c.with("apply", "--openapi-patch=false", "-f", "-"), flags...)...)
}

func (c cluster) accepts(sh shell, manifests string, flags ...string) {
	sh.Helper()
	if out := c.apply(sh, manifests, flags...); out.code != 0 {
		sh.Fatalf("the server refuses: %.3000s", out.stderr)
	}
}

// get returns the server's own copies.
func (c cluster) get(sh shell, manifests string, flags ...string) string {
	sh.Helper()
	return sh.pipe(manifests).run("kubectl", append(c.with("get", "-f", "-", "--ignore-not-found", "-o", "yaml"), flags...)...).stdout
}
