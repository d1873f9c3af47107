package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/krm-labels/krm-labels/pkg/finding"
	"github.com/krm-labels/krm-labels/pkg/internal/move"
)

const (
	firstPause   = 50 * time.Millisecond
	longestPause = time.Second
	// attemptLimit ends a request that hangs on a dead connection.
	attemptLimit = 2 * time.Minute
	// A wait is reported when it has lasted quietWait, when its reason changes, and again after each reminder.
	quietWait = time.Second
	reminder  = 30 * time.Second
)

// errTimeout is in the error of a wait that took too long.
var errTimeout = errors.New("gave up")

// until repeats an attempt while its error may pass. An attempt reads before it writes, so it can be repeated
// after a conflict, or when the answer to a write was lost.
func (r *runner) until(ctx context.Context, subject string, attempt func(context.Context) error) error {
	return r.within(ctx, r.options.Timeout, subject, attempt)
}

func (r *runner) within(ctx context.Context, timeout time.Duration, subject string, attempt func(context.Context) error) error {
	start, shown, shownAt := time.Now(), "", time.Time{}
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		err := r.try(ctx, attempt)
		switch _, isFinding := errors.AsType[*finding.Error](err); {
		case err == nil, isFinding:
			return err
		case ctx.Err() != nil:
			return fmt.Errorf("%s: %w", subject, context.Cause(ctx))
		case !mayPass(err):
			return fmt.Errorf("%s: %w", subject, err)
		case time.Since(start) > timeout:
			return fmt.Errorf("%s: %w after %s: %s", subject, errTimeout, timeout, err.Error())
		case time.Since(start) > quietWait && (err.Error() != shown || time.Since(shownAt) > reminder):
			shown, shownAt = err.Error(), time.Now()
			r.say("  waiting for %s: %s", subject, shown)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (r *runner) try(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, attemptLimit)
	defer cancel()
	for _, l := range r.locks {
		if err := l.renew(ctx); err != nil {
			return err
		}
	}
	return attempt(ctx)
}

// mayPass is false for the server's refusals, which asking again would not change. A 401 may pass, since a token is renewed after one.
func mayPass(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return true
	}
	code := status.Status().Code
	return code == http.StatusUnauthorized || code == http.StatusConflict || code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
}

// stop returns an error about an object that ends the move at once.
func stop(key move.Key, message, fix string) error {
	return finding.NewError(finding.Finding{Object: finding.Object{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}, Message: message, Fix: fix})
}

func (r *runner) say(format string, args ...any) {
	r.options.Progress(finding.Escaped(finding.Finding{Message: fmt.Sprintf(format, args...)}).Message)
}
