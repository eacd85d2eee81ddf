package cli

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/relayd/relayd/relay/action"
	"github.com/relayd/relayd/relay/cli/internal/cmdline"
	"github.com/relayd/relayd/relay/cli/internal/localfile"
	"github.com/relayd/relayd/relay/cli/internal/terminal"
)

func (a *app) streamCommand() *cobra.Command {
	flags := &sessionFlags{}
	command := &cobra.Command{
		Use:     "stream ID [FILE|DIR]",
		Short:   "Save a screencast's frames in a folder, or audio in a .webm file",
		Long:    "Save a stream until it ends, or until Ctrl-C, which keeps what has arrived.\nWithout a name the bytes go to standard output. --json prints one line for each chunk.",
		Example: "  relayd stream $(relayd screencast start) frames\n  relayd stream $(relayd audio start) talk.webm",
		Args:    argumentCount(1, 2),
	}
	flags.addTo(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		ctx, saver := command.Context(), &streamSaver{app: a}
		if len(args) > 1 && args[1] != cmdline.Stdout {
			saver.path = args[1]
		}
		grant, err := flags.grant()
		if err = cmp.Or(err, saver.check()); err != nil {
			return withUsage(command, err)
		}
		if strings.TrimSpace(args[0]) == "" {
			return withUsage(command, errors.New("the id is empty; `relayd screencast start` and `relayd audio start` print one"))
		}
		session, err := a.openSession(ctx, grant)
		if err != nil {
			return err
		}
		err = saver.saveAll(session.Stream(ctx, strings.TrimSpace(args[0])))
		if ctx.Err() != nil {
			err = nil
		}
		return cmp.Or(saver.finish(err == nil), err)
	}
	return command
}

// A streamSaver writes chunks where the command line says. Without a path, that is standard output.
type streamSaver struct {
	*app
	path           string
	frames, tracks int
	track          *localfile.Draft
}

var errBinaryOnTerminal = errors.New("a stream is binary, and will not be written to a terminal; name a file or a folder, or add --json")

func (s *streamSaver) check() error {
	if s.json && s.path != "" {
		return errors.New("--json prints the chunks, and saves nothing; leave out it or the name")
	}
	if _, ok := s.out.Binary(); !ok && !s.json && s.path == "" {
		return errBinaryOnTerminal
	}
	return nil
}

func (s *streamSaver) saveAll(chunks iter.Seq2[action.Chunk, error]) error {
	for chunk, err := range chunks {
		switch {
		case err != nil:
		case s.json:
			err = s.out.JSON(chunk)
		case s.path == "":
			err = writeBinary(s.out, chunk.Data)
		case strings.HasPrefix(chunk.MIMEType, "image/"):
			err = s.saveFrame(chunk)
		default:
			err = s.saveAudio(chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeBinary(to *terminal.Writer, data []byte) error {
	binary, ok := to.Binary()
	if !ok {
		return errBinaryOnTerminal
	}
	_, err := binary.Write(data)
	return err
}

func (s *streamSaver) saveFrame(chunk action.Chunk) error {
	if err := localfile.MakeFolder(s.path); err != nil {
		return err
	}
	draft, err := localfile.Begin(s.path)
	if err != nil {
		return err
	}
	defer draft.Discard()
	if _, err := draft.File().Write(chunk.Data); err != nil {
		return err
	}
	if _, err = draft.Keep(fmt.Sprintf("%06d.jpg", chunk.Sequence)); err == nil {
		s.frames++
	}
	return err
}

// saveAudio begins another file at each header, since players stop at a second one.
func (s *streamSaver) saveAudio(chunk action.Chunk) error {
	if chunk.Header || s.track == nil {
		if err := s.keepTrack(); err != nil {
			return err
		}
		path := s.path
		if !localfile.IsFolder(path) {
			path = trackName(path, s.tracks+1)
		}
		draft, err := localfile.Begin(path)
		if err != nil {
			return err
		}
		s.track = draft
		s.tracks++
	}
	return writeBinary(terminal.New(s.track.File()), chunk.Data)
}

// trackName gives talk.webm for the first track, and talk-2.webm for the second.
func trackName(path string, number int) string {
	if number == 1 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), number, extension)
}

func (s *streamSaver) keepTrack() error {
	track := s.track
	if track == nil {
		return nil
	}
	s.track = nil
	defer track.Discard()
	path, err := track.Keep(trackName("audio.webm", s.tracks))
	if err == nil {
		s.out.Printf("Saved %s\n", path)
	}
	return err
}

func (s *streamSaver) finish(complete bool) error {
	if s.frames > 0 {
		s.out.Printf("Frames saved in %s: %d\n", s.path, s.frames)
	} else if complete && s.path != "" && s.tracks == 0 {
		s.err.Printf("Nothing arrived, so nothing was saved.\n")
	}
	return s.keepTrack()
}
