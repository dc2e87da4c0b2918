package pull

// stage is how far a poll came. Its text is what the log says of trouble there.
type stage string

const (
	reaching  stage = "cannot read the repository"
	fetching  stage = "cannot fetch the commit"
	compiling stage = "refused a commit that is not valid"
	planning  stage = "refused a commit that cannot be applied"
	applying  stage = "cannot apply the commit"
	yielding  stage = "left another revision running"
)

// trouble is why the followed commit does not run.
type trouble struct {
	stage   stage
	message string
}

func troubleOf(at stage, err error) *trouble {
	if err == nil {
		return nil
	}
	return &trouble{at, err.Error()}
}

// report logs trouble once for each commit and stage. It does not go by the message, which
// may count the FlowFiles of a queue that is draining.
func (f *Follower) report(commit string, t *trouble) {
	if f.logged[reaching] && (t == nil || t.stage != reaching) {
		f.log.Info().Msg("the repository can be read again")
		delete(f.logged, reaching)
	}
	if t == nil || commit != f.loggedCommit {
		clear(f.logged)
		f.loggedCommit = commit
	}
	if t == nil || f.logged[t.stage] {
		return
	}
	f.logged[t.stage] = true
	event := f.log.Warn()
	if t.stage != reaching {
		event = event.Str("commit", commit)
	}
	event.Str("problem", t.message).Msg(string(t.stage))
}
