package browsers

import (
	"net/http"
	"slices"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/internal/audit"
	"github.com/relayd/relayd/relay/internal/link"
)

var (
	writeSteps = []string{"asked", "answered", "refused", "sent"}
	// A page can make up a method, which would put its words in the log.
	auditedMethods = []string{"", http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
)

// auditWrite records a question about a write, its answer, or what became of the write.
func (r *Registry) auditWrite(l *Link, notice link.Notice) {
	if !slices.Contains(writeSteps, notice.What) {
		return
	}
	session, record := r.recordOfNotice(l, audit.Write, "write_"+notice.What, notice)
	record.Method, record.Status = notice.Method, notice.Status
	if !slices.Contains(auditedMethods, notice.Method) {
		record.Method = "OTHER"
	}
	isYes := notice.Answer == "once" || notice.Answer == "always"
	if notice.What == "refused" || (notice.What == "answered" && !isYes) {
		record.Outcome = string(action.CodeWriteDenied)
	}
	// A page that retries can be refused many times a second.
	if notice.What == "refused" {
		r.Audit.WriteOrCount(record)
		return
	}
	r.Audit.Write(record)
	r.OnUserAct(session, record)
}
