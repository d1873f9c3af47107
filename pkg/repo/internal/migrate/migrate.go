// Package migrate turns a kustomization's labels into a config and a transformers entry that
// build the same. It writes nothing but a scratch folder.
//
// The first config is a plain translation. Then it builds, compares, and closes each difference
// with a switch, a field or a place, so that it needs no table of what a kustomize version does.
package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// maxBuilds is far more than it takes: one round finds what is missing, the next what that adds.
const maxBuilds = 10

// ErrNoLabels says that there is nothing to migrate.
var ErrNoLabels = errors.New("has no labels: or commonLabels:, so there is nothing to migrate")

// ErrNoKustomization says that the argument is wrong.
var ErrNoKustomization = errors.New("is no folder with a kustomization in it")

// File is a file to write. Old is nil for a new one.
type File struct {
	Path     string
	Old, New []byte
}

// Proposal is a migration, which may be written if it has no differences.
type Proposal struct {
	Config, Kustomization File
	// Builder names the kustomize that built both sides.
	Builder string
	// Differences are those that remain between the builds, and Causes what is known to make them.
	Differences, Causes []string
	Warnings            []string
}

// Propose works out the migration of the kustomization in dir. With an image, the config runs it
// as a container; the builds that are compared always use this program itself.
func Propose(ctx context.Context, dir, image, self string) (*Proposal, error) {
	k, err := readKustomization(dir)
	if err != nil {
		return nil, err
	}
	draft := newDraft(k.Kustomization)
	if len(draft.rules) == 0 {
		return nil, fmt.Errorf("%s %w", k.path, ErrNoLabels)
	}
	b, err := newBuilder(ctx, self)
	if err != nil {
		return nil, err
	}
	defer b.close()
	before, err := b.build(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("%s does not build as it is, so there is nothing to compare with: %w", dir, err)
	}

	configName := freeName(dir)
	edited, err := k.withTransformer(configName)
	if err != nil {
		return nil, err
	}
	p := &Proposal{Builder: b.name, Kustomization: File{k.path, k.text, edited}}
	scratch, err := b.mirror(dir, filepath.Base(k.path), edited)
	if err != nil {
		return nil, err
	}
	if p.Differences, err = converge(ctx, b, draft, filepath.Join(scratch, configName), before); err != nil {
		return nil, err
	}
	p.Config = File{Path: filepath.Join(dir, configName)}
	if p.Config.New, err = draft.text(image); err != nil {
		return nil, err
	}
	if len(p.Differences) > 0 {
		p.Causes = causes(k.Kustomization)
	}
	p.Warnings = warnings(draft, before, image)
	return p, nil
}

// converge refines the draft until the builds are the same or nothing more can be done, and
// returns what still differs.
func converge(ctx context.Context, b *builder, d *draft, configPath string, before []byte) ([]string, error) {
	var remaining []string
	for round := range maxBuilds {
		config, err := d.text("")
		if err == nil {
			err = os.WriteFile(configPath, config, 0o600)
		}
		if err != nil {
			return nil, err
		}
		after, err := b.build(ctx, filepath.Dir(configPath))
		switch {
		case ctx.Err() != nil:
			return nil, errors.New("interrupted. No file was written")
		case err != nil && strings.Contains(err.Error(), "already registered id: Labels"):
			// Another config in the same transformers list has this name.
			d.name, remaining = fmt.Sprintf("labels-%d", round+2), []string{err.Error()}
			continue
		case err != nil:
			return []string{"the build fails: " + err.Error()}, nil
		case bytes.Equal(before, after):
			return nil, nil
		}
		differences, err := compare(before, after)
		if err != nil {
			return nil, err
		}
		if remaining = describe(differences); !d.refine(differences) {
			break
		}
	}
	return remaining, nil
}

func freeName(dir string) string {
	name := "labels.yaml"
	for i := 2; ; i++ {
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			return name
		}
		name = fmt.Sprintf("labels-%d.yaml", i)
	}
}
