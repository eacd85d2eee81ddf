// Tells from a control's words, or from an address, whether using it would change something.

/** @param {string} words */
const setOf = (words) => new Set(words.split(/\s+/).flatMap((word) => (word ? [fold(word)] : [])));

/**
 * Lower case, without the accents of Latin letters, and with camelCase taken apart.
 * @param {string} text
 */
function fold(text) {
  const spaced = text.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
  return spaced
    .normalize("NFKD")
    .replace(/([a-z])[\u0300-\u036f]+/g, "$1")
    .normalize("NFC");
}

/**
 * From the gravest down. Languages that write no spaces have `parts`, which count anywhere in a label.
 * @type {{level: Level, words: Set<string>, parts: RegExp}[]}
 * @typedef {"destroys" | "commits" | "edits"} Level
 */
const VERBS = [
  {
    level: "destroys",
    words: setOf(`delete remove erase destroy purge wipe revoke unsubscribe deactivate terminate uninstall
      löschen entfernen abbestellen kündigen widerrufen supprimer effacer retirer désabonner résilier révoquer
      eliminar borrar quitar revocar excluir apagar remover elimina eliminare cancella rimuovi
      verwijderen verwijder opzeggen usuń usunąć sil radera slet slett poista smazat hapus xóa
      удалить отписаться отозвать видалити حذف हटाएं`),
    parts: /删除|刪除|移除|退订|注销|削除|消去|解約|삭제|제거|ลบ/,
  },
  {
    level: "commits",
    words: setOf(`send resend pay buy purchase order checkout transfer withdraw donate bid sell book subscribe
      run execute deploy restart publish post submit reply confirm approve accept merge invite grant trash archive
      senden absenden abschicken bezahlen zahlen kaufen bestellen überweisen ausführen veröffentlichen bestätigen
      envoyer payer acheter commander virer exécuter publier confirmer valider répondre
      enviar pagar comprar transferir ejecutar executar publicar confirmar responder
      invia paga acquista compra ordina esegui pubblica conferma
      verzenden versturen verstuur betalen betaal kopen koop uitvoeren bevestigen
      wyślij zapłać kup zamów uruchom potwierdź gönder öde çalıştır onayla skicka betala köp lähetä odeslat
      kirim bayar beli gửi mua отправить оплатить купить заказать перевести запустить выполнить опубликовать
      подтвердить надіслати сплатити купити إرسال ادفع شراء भेजें खरीदें`),
    parts:
      /发送|發送|傳送|支付|付款|购买|購買|下单|转账|提交|发布|运行|执行|确认|送信|支払|購入|注文|振込|投稿|実行|確定|보내기|전송|결제|구매|주문|송금|실행|게시|ส่ง|ซื้อ/,
  },
  {
    level: "edits",
    words: setOf(`save update apply add create change rename share upload enable disable reset
      speichern ändern hinzufügen erstellen enregistrer modifier ajouter créer guardar cambiar añadir agregar crear
      salvar alterar adicionar criar salva aggiungi crea opslaan toevoegen zapisz dodaj kaydet ekle spara simpan lưu
      сохранить изменить добавить создать зберегти حفظ`),
    parts: /保存|儲存|添加|新增|创建|更改|変更|追加|作成|저장|추가|변경/,
  },
];

const CANCELS_SOMETHING =
  /\b(cancel|close|end|leave|empty|clear)\b.*\b(account|order|subscription|booking|plan|membership|history)\b/;
const WARNS =
  /\b(sure|undone|permanently|sicher|wirklich|sur|seguro|certeza|sicuro|zeker)\b|уверены|确定|よろしい/;
// These lead to a page about the verb, or arrange a list by it.
const ONLY_SHOWS = /^(how|why|what|about|sort)\b|\b(by|history|details|status|settings|policy|help)$/;
const MAX_LINK_WORDS = 5;
const MAX_LINK_CHARACTERS_WITHOUT_SPACES = 12;

/** @param {string} text */
const wordsIn = (text) =>
  fold(text)
    .split(/[\s!-/:-@[-`{-~\u00a1-\u00bf\u2010-\u2bff]+/)
    .filter(Boolean);

/**
 * @param {string} label
 * @returns {Level | null} of the gravest verb in it
 */
export function levelOfLabel(label) {
  const words = wordsIn(label);
  const text = words.join(" ");
  if (CANCELS_SOMETHING.test(text)) return "destroys";
  const found = VERBS.find((verbs) => words.some((word) => verbs.words.has(word)) || verbs.parts.test(text));
  return found?.level ?? null;
}

/** @param {string} message of a confirm or a prompt */
export const dialogActs = (message) => levelOfLabel(message) !== null || WARNS.test(fold(message));

// As a link's whole first word these are nouns more often than not: "Order 1042", "Run 7", "Post title".
const NOUNS = setOf(
  "order post run book bid archive trash transfer purchase checkout reply merge grant deploy",
);

/**
 * Most links only lead somewhere, and any title may contain a verb. So a link acts only if it reads as a
 * short command, and one that commits must also name what it acts on in its address.
 * @param {string} label
 * @param {string} address
 */
export function linkActs(label, address) {
  if (addressActs(address)) return true;
  const words = wordsIn(label);
  const text = words.join(" ");
  if (words.length === 0 || words.length > MAX_LINK_WORDS) return false;
  if (words.length === 1 && /[^\0-\u052f]/.test(text) && text.length > MAX_LINK_CHARACTERS_WITHOUT_SPACES)
    return false;
  if (CANCELS_SOMETHING.test(text)) return true;
  if (ONLY_SHOWS.test(text)) return false;
  const ends = [words[0], words[words.length - 1]].filter((word) => !NOUNS.has(word));
  const level = levelOfLabel(ends.join(" "));
  return level === "destroys" || (level === "commits" && namesSomething(new URL(address)));
}

/** @param {URL} url */
const namesSomething = ({ search, pathname }) => search !== "" || /\d/.test(pathname);

const DOCUMENTS = /\/(docs?|wiki|help|blog|reference|manual|questions|blob|tree|src|tags?|search)\//i;
const COMMAND_PARAMETERS = /^_?(action|act|do|op|operation|cmd|command|task|method|mode)$/i;
const MAX_COMMAND_WORDS = 2;

/**
 * Whether a GET of the address looks like a command, as /items/3/delete and /cart?action=buy do.
 * @param {string} address
 */
export function addressActs(address) {
  if (!/^https?:/.test(address)) return false;
  const url = new URL(address);
  const steps = DOCUMENTS.test(url.pathname) ? [] : url.pathname.split("/");
  const commands = steps.map((step) => step.replace(/\.(php|aspx?|jsp|cgi|do)$/, ""));
  for (const [name, value = ""] of url.search.split(/[?&]/).map((parameter) => parameter.split("=")))
    commands.push(COMMAND_PARAMETERS.test(name) ? value : name);
  return commands.some((command) => {
    const words = wordsIn(command);
    if (words.length > MAX_COMMAND_WORDS || command.includes(".")) return false;
    const level = levelOfLabel(words.filter((word) => !NOUNS.has(word)).join(" "));
    if (level === "destroys" || CANCELS_SOMETHING.test(words.join(" "))) return true;
    return (level === "commits" || words[0] === "cancel") && namesSomething(url);
  });
}
