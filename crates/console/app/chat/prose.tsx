import { type ComponentType, lazy, type ReactNode, Suspense } from "react";

export interface ProseProps {
  text: string;
  isGrowing: boolean;
}

function Plain({ text }: ProseProps): ReactNode {
  return <p className="whitespace-pre-wrap">{text}</p>;
}

// The renderer is a third of the console's code, and an answer is readable without it.
const Markdown = lazy<ComponentType<ProseProps>>(() =>
  import("./markdown").catch(() => ({ default: Plain })),
);

export function Prose(props: ProseProps): ReactNode {
  return (
    <div dir="auto" className="text-[0.9375rem] leading-relaxed">
      <Suspense fallback={<Plain {...props} />}>
        <Markdown {...props} />
      </Suspense>
    </div>
  );
}
