package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	kubectlyaml "sigs.k8s.io/yaml"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit"
	"github.com/krm-labels/krm-labels/pkg/internal/yamledit/chars"
)

// seeds are the inputs of the writer's own cases.
func seeds(f *testing.F) [][]byte {
	f.Helper()
	var inputs [][]byte
	for _, c := range writerCases(f) {
		inputs = append(inputs, []byte(c.input))
	}
	names, _ := filepath.Glob("testdata/streams/*")
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		inputs = append(inputs, data)
	}
	return inputs
}

func requirePlaced(t *testing.T, err error) {
	t.Helper()
	if fault, ok := errors.AsType[*finding.Error](err); !ok || fault.Findings[0].Line == 0 {
		t.Fatalf("an error that names no line: %v", err)
	}
}

// objectsOfWhole parses text as one stream, with no cutting, and opens its lists.
func objectsOfWhole(text []byte) (objects []*yamledit.Node, ok bool) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yamledit.Node
		if err := decoder.Decode(&document); err != nil {
			return objects, errors.Is(err, io.EOF)
		}
		whole := &yamledit.Tree{Text: text, Root: document.Content[0]}
		p := &piece{file: &File{}}
		if whole.Inspect() != nil || p.findObjects(whole, func(_ *Object, n *yamledit.Node) { objects = append(objects, n) }) != nil {
			return nil, false
		}
	}
}

// FuzzSplit holds the cut pieces against the parser's own reading of the whole stream.
func FuzzSplit(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := Open("", data)
		got, err := Scan([]*File{file}, func(_ *Object, n *yamledit.Node) *yamledit.Node { return n })
		if err != nil {
			requirePlaced(t, err)
			return
		}
		if !bytes.Equal(encode(file.edited(0, len(file.text), file.pieces()), file.order), data) {
			t.Fatal("the pieces and their gaps don't add up to the input")
		}
		if list := OpenResourceList(data); list != nil {
			out, err := AddResults(data, []*yamledit.Node{yamledit.NewMap(yamledit.NewString("message"), yamledit.NewString("hello"))})
			if err == nil && OpenResourceList(out) == nil {
				t.Fatalf("with results it is no ResourceList:\n%s", out)
			}
		}
		// A mark inside a stream starts a file for us and for kubectl, but is text to the parser.
		want, ok := objectsOfWhole(file.text)
		if !ok || bytes.LastIndex(file.text, chars.ByteOrderMark) > 0 || file.isJSON {
			return
		}
		if len(got) != len(want) {
			t.Fatalf("found %d objects, want %d", len(got), len(want))
		}
		for i := range want {
			if !yamledit.Same(got[i], want[i]) {
				t.Fatalf("object %d differs:\n%s\nwant:\n%s", i, yamledit.Render(got[i]), yamledit.Render(want[i]))
			}
		}
	})
}

func readAsKubectl(text []byte) (data map[string]any, ok bool) {
	if !json.Valid(text) {
		var err error
		if text, err = kubectlyaml.YAMLToJSON(text); err != nil {
			return nil, false
		}
	}
	return data, json.Unmarshal(text, &data) == nil
}

// editPlainly is the oracle's edit. It reports false where the path meets something that is no map.
func editPlainly(data map[string]any, path []string, edit func(map[string]any)) bool {
	if len(path) == 0 {
		edit(data)
		return true
	}
	inner, isMap := data[path[0]].(map[string]any)
	if !isMap {
		inner = map[string]any{}
	}
	ok := (isMap || data[path[0]] == nil) && editPlainly(inner, path[1:], edit)
	if len(inner) > 0 {
		data[path[0]] = inner
	}
	return ok
}

// exotic is YAML that no tool writes and people hardly do: explicit keys, tags, lone CRs and
// Unicode line breaks, tabs. There the writer may refuse, but it may still not be wrong.
var exotic = regexp.MustCompile(`[?!\t\x{85}\x{2028}\x{2029}\x{FEFF}]|\r[^\n]|\r$`)

// FuzzWrite holds the spliced text, as kubectl reads it, against an edit of plain Go maps.
func FuzzWrite(f *testing.F) {
	for i, seed := range seeds(f) {
		f.Add(seed, uint8(i), "1.10")
		f.Add(seed, uint8(3*i+1), "a: \"b\"\n# c")
	}
	paths := [][]string{{"metadata", "labels"}, {"spec", "template", "metadata", "labels"}}
	f.Fuzz(func(t *testing.T, data []byte, ops uint8, value string) {
		file := Open("", data)
		if len(file.documents) != 1 || file.documents[0].list != nil || !utf8.ValidString(value) {
			return
		}
		want, ok := readAsKubectl(file.documents[0].text())
		if !ok || want == nil {
			return
		}
		var edits []yamledit.Edit
		for i, keys := range paths {
			var path yamledit.Path
			for _, key := range keys {
				path = append(path, yamledit.Step{Key: key})
			}
			for j, key := range []string{"app", "team"} {
				switch ops >> (4*i + 2*j) & 3 {
				case 1:
					edits = append(edits, yamledit.Edit{Path: path, Op: yamledit.Set, Key: key, Value: yamledit.NewString(value)})
					ok = ok && editPlainly(want, keys, func(m map[string]any) { m[key] = value })
				case 2:
					edits = append(edits, yamledit.Edit{Path: path, Op: yamledit.Remove, Key: key})
					ok = ok && editPlainly(want, keys, func(m map[string]any) { delete(m, key) })
				}
			}
		}
		if !ok {
			return
		}
		roots, err := Scan([]*File{file}, func(o *Object, _ *yamledit.Node) bool {
			if len(o.path) == 0 {
				o.Edit(func() []yamledit.Edit { return edits })
			}
			return len(o.path) == 0
		})
		if err != nil {
			if requirePlaced(t, err); strings.Contains(err.Error(), "can't be written") && !exotic.Match(file.text) {
				t.Fatalf("refused: %v", err)
			}
			return
		}
		if len(roots) != 1 || !roots[0] {
			return
		}
		document := file.documents[0]
		out := file.edited(document.start, document.end, document.parts())
		if got, _ := readAsKubectl(out); !cmp.Equal(want, got) {
			t.Fatalf("output:\n%s\n-want +got:\n%s", out, cmp.Diff(want, got))
		}
	})
}
