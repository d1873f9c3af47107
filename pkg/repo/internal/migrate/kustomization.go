package migrate

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// kustomization is the file, as text and as kustomize reads it.
type kustomization struct {
	types.Kustomization
	path string
	text []byte
}

func readKustomization(dir string) (*kustomization, error) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		k := &kustomization{path: filepath.Join(dir, name)}
		var err error
		if k.text, err = os.ReadFile(k.path); err != nil {
			if _, statErr := os.Stat(k.path); statErr != nil {
				continue
			}
			return nil, err
		}
		if err := k.Unmarshal(k.text); err != nil {
			return nil, fmt.Errorf("%s: %w", k.path, err)
		}
		if k.Kind == types.ComponentKind {
			return nil, fmt.Errorf("%s is a Component, which labels the resources of whatever uses it, so no build of its own can "+
				"show that nothing changes. Migrate it by hand", k.path)
		}
		return k, nil
	}
	return nil, fmt.Errorf("%s %w", dir, ErrNoKustomization)
}

var comment = regexp.MustCompile(`(?:^|[ \t])(#.*)`)

// withTransformer returns the text without its labels, and with the config as its first
// transformer, since labels ran before all of those. It works on lines, so that all else stays as it is.
func (k *kustomization) withTransformer(config string) ([]byte, error) {
	text, hasMark := strings.CutPrefix(string(k.text), "\uFEFF")
	parsed, err := yaml.Parse(text)
	if err != nil || !utf8.ValidString(text) || parsed.YNode().Style&yaml.FlowStyle != 0 {
		return nil, fmt.Errorf("%s can't be edited with its comments kept. Save it as block-style YAML in UTF-8", k.path)
	}
	e := editor{root: parsed.YNode(), lines: slices.Collect(strings.Lines(text)), eol: "\n"}
	if strings.Contains(text, "\r\n") {
		e.eol = "\r\n"
	}
	last := -1
	for _, i := range slices.Concat(e.find("labels"), e.find("commonLabels")) {
		last = max(last, e.keepOnlyComments(i))
	}
	if last < 0 {
		return nil, fmt.Errorf("%s has its labels from a merge key. Write them out", k.path)
	}
	e.addTransformer(config, last)
	if text = strings.Join(e.lines, ""); hasMark {
		text = "\uFEFF" + text
	}
	return []byte(text), nil
}

// editor changes lines without moving them, so that the nodes' line numbers hold.
type editor struct {
	root  *yaml.Node
	lines []string
	eol   string
}

// find returns the indexes of a top-level key, which kustomize reads in any case.
func (e editor) find(key string) []int {
	var found []int
	for i := 0; i < len(e.root.Content); i += 2 {
		if strings.EqualFold(e.root.Content[i].Value, key) {
			found = append(found, i)
		}
	}
	return found
}

func (e editor) pad() string { return strings.Repeat(" ", e.root.Content[0].Column-1) }

// keepOnlyComments takes an entry out, and returns the index of its last line.
func (e editor) keepOnlyComments(i int) int {
	first, end := e.root.Content[i].Line-1, len(e.lines)
	if i+2 < len(e.root.Content) {
		end = e.root.Content[i+2].Line - 1
	}
	// What trails the entry belongs to the next.
	for ; end > first+1; end-- {
		if line := strings.TrimSpace(e.lines[end-1]); line != "" && line[0] != '#' && line != "..." && line != "---" {
			break
		}
	}
	for at := first; at < end; at++ {
		parts := comment.FindStringSubmatch(e.lines[at])
		if e.lines[at] = ""; parts != nil {
			e.lines[at] = e.pad() + strings.TrimSuffix(parts[1], "\r") + e.eol
		}
	}
	return end - 1
}

// addTransformer puts a new list, if one is needed, after the given line.
func (e editor) addTransformer(config string, after int) {
	found := e.find("transformers")
	if len(found) > 0 {
		at := found[len(found)-1]
		switch list := e.root.Content[at+1]; {
		case len(list.Content) == 0:
			after = e.keepOnlyComments(at)
		case list.Style&yaml.FlowStyle != 0:
			e.lines[list.Line-1] = strings.Replace(e.lines[list.Line-1], "[", "["+config+", ", 1)
			return
		default:
			e.lines[e.root.Content[at].Line-1] += e.dash(list) + config + e.eol
			return
		}
	}
	dash := e.pad() + "- "
	if i := slices.IndexFunc(e.root.Content, func(n *yaml.Node) bool { return n.Kind == yaml.SequenceNode && n.Style == 0 }); i >= 0 {
		dash = e.dash(e.root.Content[i])
	}
	e.lines[after] += e.pad() + "transformers:" + e.eol + dash + config + e.eol
}

// dash returns the start of an entry that is indented as those of a block list are.
func (e editor) dash(list *yaml.Node) string {
	column := list.Column
	if list.Anchor != "" {
		column = list.Content[0].Column - len("- ")
	}
	return strings.Repeat(" ", max(column-1, 0)) + "- "
}
