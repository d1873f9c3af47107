package repo

import (
	"context"

	"github.com/krm-labels/krm-labels/pkg/repo/internal/migrate"
)

var (
	// ErrNoLabels says that Migrate found nothing to migrate.
	ErrNoLabels = migrate.ErrNoLabels
	// ErrNoKustomization says that the folder given to Migrate has no kustomization.
	ErrNoKustomization = migrate.ErrNoKustomization
)

// MigrateOptions are the settings of Migrate.
type MigrateOptions struct {
	// Image makes the configs run the function as a container.
	Image string
	// Program is the path of the krm-labels program that the builds run.
	Program string
}

// Migration is what Migrate proposes. It may be written if it has no Differences.
type Migration struct {
	Changes []Change
	// Builder names the kustomize that built both sides.
	Builder string
	// Differences are those that remain between the builds, and Causes what is known to make them.
	Differences, Causes []string
	Warnings            []string
}

// Migrate works out the configs that replace a kustomization's labels. It writes nothing.
func Migrate(ctx context.Context, dir string, options MigrateOptions) (*Migration, error) {
	p, err := migrate.Propose(ctx, dir, options.Image, options.Program)
	if err != nil {
		return nil, err
	}
	return &Migration{[]Change{Change(p.Config), Change(p.Kustomization)}, p.Builder, p.Differences, p.Causes, p.Warnings}, nil
}
