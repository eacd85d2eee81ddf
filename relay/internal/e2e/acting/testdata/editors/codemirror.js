import { basicSetup, EditorView } from "codemirror";

const view = new EditorView({
  doc: "Old\ntext",
  extensions: basicSetup,
  parent: document.querySelector("#app"),
});
window.model = () => view.state.doc.toString();
