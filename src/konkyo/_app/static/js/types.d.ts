// The shapes of the server's replies, and the few types that every page uses. Only the type checker reads this file.

// Building a page.

type Child = Node | string | number | boolean | null | undefined | readonly Child[];
type TagOf<Selector> = Selector extends `${infer Tag}.${string}` ? Tag : Selector;
type ElementOf<Selector> =
  TagOf<Selector> extends infer Tag extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag] : HTMLElement;
type Handlers<Target> = {
  [Name in keyof HTMLElementEventMap as `on${Name}`]?: (
    event: HTMLElementEventMap[Name] & { target: Target; currentTarget: Target },
  ) => unknown;
};
type Properties<Target = HTMLElement> = Handlers<Target> & Record<string, unknown>;
/** A dialog's button: its value, its label, and perhaps its class. */
type Button = string[];
/** By code, such as a stage or a role, its words in the language of the moment. */
type Wording = (values?: object) => Record<string, string>;
/** Draws the page again after a change. */
type Refresh = () => unknown;

/** What main.js gives a page. */
interface PageContext {
  root: HTMLElement;
  exam: Exam;
  question: number;
  answer: number;
  /** Aborted when the page is left. */
  signal: AbortSignal;
  /** The page stays if `mayLeave` resolves to false. */
  onLeaving(mayLeave: (() => Promise<unknown>) | null): void;
  reload(): Promise<void>;
}

// Exams.

interface Message {
  message: string;
  message_ja: string;
}

interface Reason extends Message {
  code: string;
}

interface Budget {
  max_error: number;
  max_auto_error: number;
  confidence: number | null;
  tolerance: number;
}

interface CriterionRubric {
  scores: number[];
  description?: string;
  claims?: (string | { text: string })[];
  key?: object;
  /** The key in words, which `api.js` copies here from the exam's `right_answers`. */
  right_answer?: Message;
  /** Its question's note, likewise. */
  note?: string;
}

interface QuestionRubric {
  marks_only?: boolean;
  prompt?: string;
  model_answers?: string[];
  note?: string;
  criteria: Record<string, CriterionRubric>;
}

interface ExamSummary {
  id: string;
  name: string;
  created: string;
  started: boolean;
  left: number;
  problem: Reason | null;
}

interface PaperStanding {
  step: "blank" | "boxes" | "pile" | "names" | "done";
  is_busy: boolean;
  read: number;
  pages: number;
  unconfirmed: number;
}

interface Exam {
  paper: PaperStanding | null;
  id: string;
  name: string;
  version: number;
  /** Empty while the exam has no sheet, as `roster` is with no roster. */
  file: string;
  roster: string;
  in_doubt: number;
  started: boolean;
  model: string;
  budget: Budget;
  marks_are_random: boolean;
  rubric: { questions: Record<string, QuestionRubric> };
  criteria_order: Record<string, string[]>;
  right_answers: Record<string, Record<string, Message>>;
  questions: Progress[];
  preview: {
    problem: Reason | null;
    doubt: Reason | null;
    columns: { letter: string; role: string }[];
    answers: number;
    marked: number;
  };
}

interface Audit {
  model: string;
  outcome: "failed" | "unfinished" | "unproven" | "passed";
  budget: Budget;
  population: number;
  size: number;
  checked: number;
  errors: number | null;
  bound: number | null;
  standing: number | null;
  standing_wrong: number | null;
  earlier_audits: number;
  revised: number;
  overruled: number;
}

/** How far one question has come. */
interface Progress {
  number: number;
  name: string;
  stage: "sample" | "review" | "audit" | "done";
  rubric_version: number;
  answers: number;
  marked: number;
  automatic: number;
  blank: number;
  award: "everyone" | "dropped" | null;
  left: number;
  left_distinct: number;
  offered: number;
  appealed: number;
  disputed: number;
  sample_size: number;
  sample_left: number;
  allow_automatic: boolean;
  in_groups: boolean;
  by_keys: boolean;
  model: string | null;
  learning: boolean;
  failure: Reason | null;
  notes: Reason[];
  audit: Audit | null;
  audit_size: number;
  failed_before: boolean;
  finalised: { by: string; at: string } | null;
}

interface Model {
  name: string;
  title: string;
  title_ja: string;
  summary: string;
  summary_ja: string;
  for_research: boolean;
  download_megabytes: number;
  asks_server: boolean;
}

// Answers and their marks.

/** By criterion. */
type Scores = Record<string, number>;
/** From and to, in code points. */
type Span = [number, number];
type Decision = "auto" | "review" | "marked";

interface Mark {
  score: number;
  evidence: Span[] | null;
  marker: string;
  at: string;
}

interface UnmetClaim {
  claim: string;
  contradicted_by: Span[];
}

interface SuggestedMark {
  score: number;
  evidence: Span[];
  confidence: number | null;
  unmet: UnmetClaim[];
}

/** Left, top, width and height, as shares of a picture's sides. */
type Area = [number, number, number, number];

interface Handwriting {
  answer: number;
  copy: number;
  reading: string;
  doubts: Reason[];
  characters: (Area | null)[];
  box: Area;
  file: string;
  page: number;
  by_stroke: boolean;
}

/** What a student wrote. Where there is `handwriting`, the text is only a reading of it. */
interface Shown {
  text: string;
  handwriting?: Handwriting | null;
}

interface SimilarAnswer {
  id: number;
  version: number;
  text: string;
  copies: number;
  differences: Span[];
}

/** One text, which several students may have written. */
interface Answer extends Shown {
  id: number;
  question: number;
  version: number;
  text: string;
  copies: number;
  appealed: number;
  decision: Decision;
  purpose: "sample" | "review" | "audit";
  total: number | null;
  marks: Record<string, Mark>;
  suggestion: { source: string; criteria: Record<string, SuggestedMark> } | null;
  reasons: Reason[];
  similar: SimilarAnswer[];
  students: Copy[];
}

interface Student {
  id: string;
  name: string;
}

/** One student's answer to one question. */
interface Copy extends Student {
  number: number;
  answer: number;
  decision: Decision;
  total: number | null;
  scores: Scores;
  appealed: boolean;
  sought: boolean;
}

interface CopyView extends Shown {
  copy: Copy;
  question: number;
  version: number;
  text: string;
  given: Scores;
  evidence: Record<string, Span[]>;
  rules: Reason[];
  history: { kind: string; at: string; by: string; reason: string; before: Scores; after: Scores }[];
  same_text: Copy[];
  same_text_count: number;
}

interface Appeal extends Student, Shown {
  number: number;
  text: string;
  scores: Scores;
  total: number;
  rules: Reason[];
}

// The history.

interface Action {
  id: number;
  kind: string;
  at: string;
  by: string;
  reason: string;
  question: number | null;
  students: number;
  undone: boolean;
  target: number | null;
  renamed: Record<string, string>;
  award: "everyone" | "dropped" | "none" | null;
  award_only: boolean;
  reading: string[];
  names: string[];
}

/** What an action does to one student's scores. */
interface Effect extends Student, Shown {
  copy: number;
  text: string;
  before: Scores;
  after: Scores;
  question?: string;
}

interface Remarked extends Effect {
  question: string;
  outcome: "changed" | "reopened" | "removed" | "appeal";
  totals: [number, number] | null;
}

/** What a new rubric would do to the marks. */
interface Remarking {
  version: number;
  changed: number;
  reopened: number;
  removed: number;
  appeals: number;
  withdrawn: number;
  ends_audit: boolean;
  finalised: number[];
  renamed: Record<string, Record<string, string>>;
  students: Remarked[];
}

// The sheet's page.

/** How the sheet is read, by option. */
type ReadOptions = Record<string, string | number | boolean | string[] | null>;

interface SheetColumn {
  letter: string;
  header: string;
  role: string;
  question: string;
  criterion: string;
  may_be_comment: boolean;
  looks_like_answers: boolean;
  looks_like_marks: boolean;
}

interface ColumnUse {
  role: string;
  question?: string;
  criterion?: string;
}

type SetColumnUse = (use: ColumnUse & { index: number; header: string }) => unknown;

/** A question or a fault that the teacher must settle. */
interface ListedStudent extends Student {
  class_name: string;
  seat: string;
}

interface RosterStudent extends ListedStudent {
  number: number;
  listed: boolean;
  absent: boolean;
  decided: "" | "stated" | "inferred" | "no_paper" | "by_hand";
  estimate: number | null;
  total: number | null;
  left: number;
  missing: string[];
  in_doubt: boolean;
  has_rows: boolean;
  has_paper: boolean;
}

interface SourceSummary {
  id: number;
  kind: string;
  file: string;
  added: string;
  students: number;
}

interface Students {
  roster: string;
  students: RosterStudent[];
  sources: SourceSummary[];
  full_marks: number;
  mean: number | null;
}

/** One of a late file's students. */
interface Arrival {
  label: string;
  outcome: "matched" | "new" | "absent" | "same" | "conflict" | "unknown";
  student: number | null;
  is_absent: boolean;
}

interface Addition {
  arrivals: Arrival[];
  questions: string[];
  notes: Reason[];
  doubt: SheetDoubt | null;
}

/** A student's marks on a question with marks alone. The card is 0 while they are absent. */
interface MarkRow extends ListedStudent {
  handwriting: Handwriting | null;
  card: number;
  version: number;
  scores: Scores;
}

interface SheetDoubt {
  question: Reason;
  choices: { label: Reason; reading: ReadOptions }[];
  fields: string[];
  further: Reason[];
  more: number;
}

interface SheetStudent extends Student {
  in_doubt: boolean;
  repeated: boolean;
  missing: string[];
}

interface SheetView {
  warnings: Reason[];
  form: string;
  reading: ReadOptions;
  description: Reason | null;
  problem: SheetDoubt | null;
  doubt: SheetDoubt | null;
  worksheets: string[];
  header_row: number | null;
  leading_rows: [number, string][];
  grades: [string, number | null][];
  columns: SheetColumn[];
  rows: string[][];
  questions: { name: string; answers: number; marked: number; has_rubric: boolean }[];
  spare_rubrics: string[];
  students: SheetStudent[];
  student_count: number;
}

// The rubric's form. Its numbers are text, as they were typed.

type LevelForm = { text: string; points: string };

type ClaimForm = LevelForm & {
  also: string;
  partly: LevelForm[];
  reject: string;
  only_if: string;
  group: string;
  at_most: string;
};

/** Some words of a marking guide, and what was made of them. */
type GuideLine = { words: string; kind: "claims" | "rule" | "judged" | "unread"; meanings: Reason[] };

type KeyForm = Record<string, string | boolean> & { kind: string };

interface KeyControl {
  name: string;
  control: "line" | "lines" | "choice" | "tick";
  label: Message;
  placeholder: Message | null;
  hint: Message | null;
  options: { value: string; label: Message; hint: Message }[];
}

interface KeyKind {
  kind: string;
  title: Message;
  note: Message | null;
  controls: KeyControl[];
}

type CriterionForm = {
  id: number;
  saved_as: string | null;
  name: string;
  description: string;
  scores: string;
  phrases: string;
  ignored: string;
  aspect: string;
  claims: ClaimForm[];
  key: KeyForm;
};

type RuleForm = {
  kind: string;
  minimum: string;
  maximum: string;
  count: string;
  words: string;
  each: boolean;
  criterion: number | null;
  requires: number[];
  at_least: string;
  zero: boolean;
  penalty: string;
};

type QuestionForm = {
  name: string;
  prompt: string;
  aspect: string;
  model_answers: string[];
  criteria: CriterionForm[];
  rules: RuleForm[];
  note: string;
  description: string;
  unread: { text: string }[];
};

interface RubricForms {
  version: number;
  questions: QuestionForm[];
}

interface Mend extends Message {
  changes: object;
}

interface Remark extends Message {
  field: string;
  level: string;
  mends: Mend[];
}

interface RuleEffect {
  count: number;
  total: number;
  answers: { text: string; copies: number; reason: Reason }[];
}

/** What the server makes of a form. Claims are by the place of their criterion, and effects by that of their rule. */
interface FormCheck {
  remarks: Remark[];
  derived: Record<number, ClaimForm[]>;
  guides: Record<number, GuideLine[]>;
  offered: RuleForm[];
  effects: Record<number, RuleEffect>;
}

interface Trial {
  total: number | null;
  automatic: boolean;
  reasons: Reason[];
  criteria: {
    name: string;
    score: number | null;
    top: number;
    evidence: Span[];
    unmet: { claim: string; contradicted_by: string[] }[];
  }[];
}
