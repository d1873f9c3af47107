package rule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/utils"
)

// fieldStep is a key, which the splitter has taken out of any brackets, or a matcher of a list's element.
var fieldStep = regexp.MustCompile(`^([^\[\]\s]+|\[[^\[\]=]*=[^\[\]]+\])$`)

// SplitFieldPath returns the steps of a path as kustomize's replacements spell it.
func SplitFieldPath(path string) []string { return utils.SmarterPathSplitter(path, ".") }

func validateFieldPath(path string) error {
	if strings.Count(path, "[") != strings.Count(path, "]") {
		return errors.New("a bracket is not closed")
	}
	if strings.HasPrefix(path, "{") || strings.HasPrefix(path, "$") {
		return errors.New("it is no JSONPath")
	}
	if first, _, _ := strings.Cut(path, "."); strings.Contains(first, "/") {
		return errors.New("its steps are joined by dots, not slashes")
	}
	for _, step := range SplitFieldPath(path) {
		switch {
		case step == "":
			return errors.New("it has an empty step")
		case step == "*":
			return errors.New("* stands for many values, and a label has one")
		case !fieldStep.MatchString(step):
			return fmt.Errorf("%q is no key, index or [name=value]", step)
		}
	}
	return nil
}
