import { baseKeymap } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";

const paragraphs = ["Old", "text"].map((text) => schema.node("paragraph", null, schema.text(text)));
const view = new EditorView(document.querySelector("#app"), {
  state: EditorState.create({ doc: schema.node("doc", null, paragraphs), plugins: [keymap(baseKeymap)] }),
  attributes: { style: "white-space: pre-wrap" },
});
window.model = () => view.state.doc.textBetween(0, view.state.doc.content.size, "\n", "\n");
