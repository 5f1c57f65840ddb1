package cluster

import (
	"errors"
	"net/http"
	"os"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Causes returns what the server has against the single fields of an object.
func Causes(err error) []metav1.StatusCause {
	status, isAnswer := errors.AsType[*apierrors.StatusError](err)
	if !isAnswer || status.ErrStatus.Details == nil {
		return nil
	}
	return status.ErrStatus.Details.Causes
}

// IsAnswer tells a refusal by the server from a failure to reach it.
func IsAnswer(err error) bool { return errors.As(err, new(*apierrors.StatusError)) }

// IsGone reports whether the server has said that an object is not there. A proxy, or a server that has not yet
// loaded the kind, answers 404 too, and names no object.
func IsGone(err error) bool {
	status, isAnswer := errors.AsType[*apierrors.StatusError](err)
	if !isAnswer || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != ""
}

// IsDown reports whether what serves or checks a kind has failed, such as an aggregated API or a webhook.
func IsDown(err error) bool {
	status, isAnswer := errors.AsType[*apierrors.StatusError](err)
	if !isAnswer {
		return os.IsTimeout(err)
	}
	// The server answers 500 to an unknown field too.
	if status.ErrStatus.Code == http.StatusInternalServerError {
		return strings.Contains(err.Error(), "webhook")
	}
	return status.ErrStatus.Code > http.StatusInternalServerError
}

// IsDenied reports whether the user lacks a permission. Admission answers 403 too.
func IsDenied(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot ")
}

// IsFieldConflict reports whether an apply would change a field of another manager.
func IsFieldConflict(err error) bool {
	return apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
}

// IsStale reports whether an object is no longer in the state that a request was made for.
func IsStale(err error) bool {
	return apierrors.IsConflict(err) && !IsFieldConflict(err)
}
