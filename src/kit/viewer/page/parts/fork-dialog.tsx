import { useState } from 'preact/hooks';
import type { ForkCommand, ViewTurn } from '../../api.js';
import { useApi } from '../api.js';
import { Dialog } from './dialog.js';
import { Loaded } from './page.js';
import { Command } from './text.js';

function CommandForm({ start, agent = '' }: ForkCommand) {
  const [command, setCommand] = useState(agent);
  return (
    <div class="stack fork">
      <p>
        This replays the turns before, goes live from this one, and saves the run as a new cassette. To change what
        happens here, put <code>--reply TEXT</code> or <code>--tool-result TEXT</code> before the <code>--</code>.
      </p>
      <label>
        The command that runs your agent or its tests
        <input class="code" value={command} onInput={(event) => setCommand(event.currentTarget.value)} />
      </label>
      {command.trim() && <Command text={`${start} ${command.trim()}`} />}
    </div>
  );
}

interface ForkDialogProps {
  cassette: string;
  turn: ViewTurn;
  onClose: () => void;
}

export function ForkDialog({ cassette, turn: { file, id }, onClose }: ForkDialogProps) {
  const asked = useApi<ForkCommand>('fork', { cassette, file, id });
  return (
    <Dialog title="Fork from this turn" onClose={onClose}>
      <Loaded from={asked}>{(data) => <CommandForm {...data} />}</Loaded>
    </Dialog>
  );
}
