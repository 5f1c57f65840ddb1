package bundle

import (
	"context"
	"io"
	"time"

	"rules_krm/tools/internal/diag"
)

// maxWait is far more than a write takes, so a run that keeps the directory longer is stopped or stuck.
const maxWait = time.Minute

// Lock waits until no other run writes into a directory. The system ends the lock of a run that is killed.
func Lock(ctx context.Context, dir string, onWait func()) (io.Closer, error) {
	deadline := time.Now().Add(maxWait)
	for tries := 0; time.Now().Before(deadline); tries++ {
		lock, isTaken, err := tryLock(dir)
		if !isTaken {
			return lock, err
		}
		if tries == 0 {
			onWait()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil, diag.Errorf("nothing was written, since another run has been writing into %s for over a minute", dir).
		WithCure("Let it finish or end it, and run this one again.")
}
