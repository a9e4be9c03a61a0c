import { Injectable } from '@nestjs/common';
import { note } from './note.js';

@Injectable()
export class Mailer {
  send(to: string) {
    note(`mail to ${to}`);
  }
}
