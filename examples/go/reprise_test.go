package shop

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A take is one test's use of its cassette.
type take struct {
	ID  string
	URL string
	Env map[string]string
}

// Getenv gives the value that the agent should see. Parallel tests cannot use t.Setenv.
func (k take) Getenv(name string) string {
	return cmp.Or(k.Env[name], os.Getenv(name))
}

// openTake gives the test a cassette of its own, and fails the test if a request missed.
func openTake(t *testing.T) take {
	t.Helper()
	_, caller, _, _ := runtime.Caller(1)
	file := path.Join(packageFolder, path.Base(caller))
	request := map[string]any{
		"cassette": strings.TrimSuffix(file, ".go") + "/" + t.Name(),
		"test":     map[string]string{"file": file, "title": t.Name()},
	}
	var opened take
	if err := control("POST", "takes", request, &opened); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		var report struct {
			OK      bool
			Summary string
		}
		if err := control("DELETE", "takes/"+opened.ID+"?result="+resultOf(t), nil, &report); err != nil {
			t.Error(err)
		} else if !report.OK {
			t.Error(report.Summary)
		}
	})
	return opened
}

func resultOf(t *testing.T) string {
	switch {
	// A test that panics is marked as failed only after its cleanups have run.
	case t.Failed(), bytes.Contains(debug.Stack(), []byte("\npanic(")):
		return "failed"
	case t.Skipped():
		return "skipped"
	}
	return "passed"
}

// Each package's tests run in its own folder. The cassettes of all are at the module's root.
var moduleRoot, packageFolder = func() (string, string) {
	cwd, _ := os.Getwd()
	for root := cwd; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			folder, _ := filepath.Rel(root, cwd)
			return root, filepath.ToSlash(folder)
		}
	}
	return cwd, "."
}()

// The proxy of `reprise run`, or else one that lives as long as this test binary.
var findProxy = sync.OnceValues(func() (*url.URL, error) {
	if address := os.Getenv("REPRISE_URL"); address != "" {
		return url.Parse(address)
	}
	attach := exec.Command("reprise", "attach", "--runner", strconv.Itoa(os.Getpid()))
	attach.Dir, attach.Stderr = moduleRoot, os.Stderr
	address, err := attach.Output()
	if err != nil {
		return nil, fmt.Errorf("cannot start Reprise: %w", err)
	}
	return url.Parse(strings.TrimSpace(string(address)))
})

// Unlike the default client, this one ignores HTTP_PROXY.
var controlClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func control(method, endpoint string, body, result any) error {
	proxy, err := findProxy()
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&text).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, proxy.Scheme+"://"+proxy.Host+"/_reprise/"+endpoint, &text)
	if err != nil {
		return err
	}
	if token := os.Getenv("REPRISE_TOKEN"); token != "" {
		request.Header.Set("x-reprise-token", token)
	}
	reply, err := controlClient.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach Reprise: %w", err)
	}
	defer reply.Body.Close()
	if reply.StatusCode < 300 {
		return json.NewDecoder(reply.Body).Decode(result)
	}
	var refusal struct{ Error struct{ Message string } }
	_ = json.NewDecoder(reply.Body).Decode(&refusal)
	return fmt.Errorf("%s answered %s. %s", proxy.Host, reply.Status, refusal.Error.Message)
}
