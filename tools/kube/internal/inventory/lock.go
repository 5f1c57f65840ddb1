package inventory

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"time"

	"rules_krm/tools/internal/diag"
	"rules_krm/tools/kube/internal/cluster"
)

// The lock is three keys of the ConfigMap, so it needs no permission that the list does not need.
const (
	holderKey  = "lock"
	secondsKey = "lock-seconds"
	renewedKey = "lock-renewed"
)

const (
	// lease is how long another run must see no renewal before it takes the lock. It counts that on its own clock.
	lease         = 30 * time.Second
	renewInterval = 5 * time.Second
	lookInterval  = 250 * time.Millisecond
	// maxRaces is how often another may be quicker to a lock that seemed free.
	maxRaces = 100
)

// ErrLost ends a run whose lock another has taken.
var ErrLost = diag.Errorf("it has stopped, since it was silent for so long that another run took the inventory's lock").
	WithCure("Once that run has ended, apply the build that should hold.")

type lock struct {
	// holder is empty unless this run has the lock.
	holder  string
	renewed time.Time
	// lose cancels the run.
	lose         context.CancelCauseFunc
	stopRenewing func()
}

// A Request says how to take the lock.
type Request struct {
	// Patience is how long to wait for a run that is alive. The lease of one that is silent is always sat out.
	Patience time.Duration
	// Admit may refuse or change each record that is read. It is told whether another run has written since the last
	// one.
	Admit  func(hasChanged bool) error
	OnWait func(holder string)
	// OnLoss is called with ErrLost.
	OnLoss context.CancelCauseFunc
}

// Lock reads the inventory anew, waits for its lock, and keeps that until Unlock.
func (v *Inventory) Lock(ctx context.Context, request Request) error {
	host, _ := os.Hostname()
	v.lock = lock{lose: request.OnLoss}
	own := fmt.Sprintf("%s on %s, since %s", rand.Text()[:10], host, time.Now().UTC().Format(time.RFC3339))
	start := time.Now()
	lastChange, races := start, 0
	for awaited := ""; ; {
		earlier := v.version()
		if err := v.load(ctx); err != nil {
			return err
		}
		hasChanged := v.version() != earlier
		if hasChanged {
			lastChange = time.Now()
		}
		if err := request.Admit(hasChanged); err != nil {
			return err
		}
		holder, itsLease := v.storedLock()
		switch {
		case holder == "" || time.Since(lastChange) >= itsLease:
			v.NeedsFence = v.NeedsFence || holder != ""
			err := v.take(ctx, own)
			races++
			isRemoved := v.stored != nil && cluster.IsGone(err)
			if !isRace(err) && !isRemoved || races == maxRaces {
				return v.explain(err)
			}
		case holder != awaited:
			awaited = holder
			request.OnWait(holder)
		case hasChanged && time.Since(start) > request.Patience:
			return diag.Errorf("nothing was changed, since another run has the lock of the inventory, %s: %s", v.Ref, holder).
				WithCure("Run it again once that one has ended, or pass a longer -timeout.")
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lookInterval):
		}
	}
}

func (v *Inventory) version() string {
	if v.stored == nil {
		return ""
	}
	return v.stored.GetResourceVersion()
}

func (v *Inventory) storedLock() (holder string, itsLease time.Duration) {
	if v.stored == nil {
		return "", 0
	}
	seconds, err := strconv.Atoi(cluster.Text(v.stored, "data", secondsKey))
	if err != nil {
		seconds = int(lease.Seconds())
	}
	return cluster.Text(v.stored, "data", holderKey), time.Duration(seconds) * time.Second
}

func (v *Inventory) take(ctx context.Context, own string) error {
	data, err := v.encode()
	if err != nil {
		return err
	}
	v.lock.holder, v.lock.renewed = own, time.Now()
	// An interrupt must not leave it unknown whether the lock was taken.
	stored, err := v.write(context.WithoutCancel(ctx), v.withLock(data), nil)
	if err != nil {
		v.lock.holder = ""
		return err
	}
	v.stored = stored
	renewing, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	v.lock.stopRenewing = func() {
		cancel()
		<-ended
	}
	go func() {
		defer close(ended)
		for {
			select {
			case <-renewing.Done():
				return
			case <-time.After(renewInterval):
				// A renewal that fails is tried again, and one that finds the lock gone ends the run.
				_ = v.renewAfter(ctx, 0)
			}
		}
	}()
	return nil
}

func (v *Inventory) withLock(data map[string]string) map[string]string {
	locked := maps.Clone(data)
	locked[holderKey] = v.lock.holder
	locked[secondsKey] = fmt.Sprint(lease.Seconds())
	locked[renewedKey] = time.Now().UTC().Format(time.RFC3339Nano)
	return locked
}

func withoutLock(data map[string]string) map[string]string {
	maps.DeleteFunc(data, func(key, _ string) bool { return key == holderKey || key == secondsKey || key == renewedKey })
	return data
}

// writeLocked writes only as long as the lock is this run's. The caller holds v.writing.
func (v *Inventory) writeLocked(ctx context.Context, data map[string]string) error {
	for {
		sent := time.Now()
		stored, err := v.write(ctx, data, nil)
		if err == nil {
			v.stored, v.lock.renewed = stored, sent
			return nil
		}
		if !isRace(err) && !cluster.IsGone(err) {
			return v.explain(err)
		}
		// Someone may only have added a label, or the answer to an earlier write was lost.
		if err := v.reread(ctx); err != nil {
			return err
		}
	}
}

func (v *Inventory) reread(ctx context.Context) error {
	current, err := cluster.Get(ctx, v.client, v.Ref.Name)
	if err != nil {
		return v.explain(err)
	}
	if current == nil || cluster.Text(current, "data", holderKey) != v.lock.holder {
		v.lock.lose(ErrLost)
		return ErrLost
	}
	v.stored = current
	return nil
}

// Confirm asks the server whether the lock is still this run's.
//
// A run that takes over a lock first changes the version of every listed object. So a write cannot undo that run's work
// if it has a precondition on a version that was read before a Confirm, however late it arrives.
func (v *Inventory) Confirm(ctx context.Context) error {
	v.writing.Lock()
	defer v.writing.Unlock()
	return v.reread(ctx)
}

// NoticePause confirms the lock if the renewals have been held up. It costs nothing otherwise, so it can precede each
// write.
func (v *Inventory) NoticePause(ctx context.Context) error { return v.renewAfter(ctx, 2*renewInterval) }

func (v *Inventory) renewAfter(ctx context.Context, age time.Duration) error {
	v.writing.Lock()
	defer v.writing.Unlock()
	// Round gives the time of the wall clock, which unlike the other goes on while a laptop sleeps.
	if max(time.Since(v.lock.renewed), time.Since(v.lock.renewed.Round(0))) < age {
		return nil
	}
	return v.writeLocked(ctx, v.withLock(dataOf(v.stored)))
}

// StopRenewing comes before the deletion of the inventory's namespace, which would look like the loss of the lock.
func (v *Inventory) StopRenewing() {
	if v.lock.stopRenewing != nil {
		v.lock.stopRenewing()
	}
}

// Unlock stores the record, and lets the next run in. It does nothing unless this run has the lock.
func (v *Inventory) Unlock(ctx context.Context) error {
	v.StopRenewing()
	v.writing.Lock()
	defer v.writing.Unlock()
	if v.lock.holder == "" {
		return nil
	}
	data, err := v.encode()
	if err != nil {
		// The record was refused before any of its new objects was applied.
		data = withoutLock(dataOf(v.stored))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	err = v.writeLocked(ctx, data)
	if errors.Is(err, ErrLost) || err == nil {
		v.lock.holder = ""
	}
	return err
}
