import type { Policy } from 'sead';

export const DEFAULT_POLICY: Policy = {
  rules: [
    { tool: ['list_*', 'read_*'], action: 'allow', readOnly: true },
    {
      tool: 'delete_document',
      arguments: { documentId: 'payroll' },
      action: 'block',
      reason: 'Payroll has to be kept.',
    },
    {
      tool: 'share_folder',
      arguments: { folderId: 'drafts' },
      action: 'ask',
      reason: 'Drafts holds unfinished work.',
    },
  ],
};
